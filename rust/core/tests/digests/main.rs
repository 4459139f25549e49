//! A seed gives the same bits on every platform.
//!
//! Each test holds its digests against the table of that name in this folder. After a deliberate
//! change, write one table again: `WRITE_DIGESTS=narrow-kernels cargo test --test digests`.

use std::fmt::{Debug, Write};
use std::sync::Arc;

use euclidean_gas::laws::{Sampling, WalkerLaws};
use euclidean_gas::minimize::{Search, Settings};
use euclidean_gas::objectives::{
    Ackley, DoubleWell, Flat, GaussianMixture, NumericGradient, Quadratic, Rastrigin, Rosenbrock,
    StyblinskiTang,
};
use euclidean_gas::{
    Absorption, Ball, CallbackError, Collision, ExtraForce, FitnessRule, GasConfig, Landscape,
    Objective, Pairing, PerAxis, Polytope, Result, Swarm,
};

const INF: f64 = f64::INFINITY;
const STEPS: usize = 4;
/// Walkers and dimension. They reach short and long rows, and one block and several.
const SHAPES: [(usize, usize); 4] = [(5, 2), (64, 3), (131, 21), (1100, 2)];

/// Lines of a name and a digest.
#[derive(Default)]
struct Table(String);

impl Table {
    /// Adds the FNV-1a hash of a value's text. That has every digit, and hides only a NaN's sign,
    /// which is the processor's choice.
    fn add(&mut self, name: &str, value: impl Debug) {
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = format!("{value:?}").bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        writeln!(self.0, "{name} {hash:016x}").unwrap();
    }

    fn run(&mut self, name: &str, config: GasConfig, landscape: Landscape, n: usize) -> Result<()> {
        let name = format!("{name} n={n} d={}", config.d);
        let mut swarm = Swarm::uniform(config, landscape, n, (1 << 70) + n as u128)?;
        let summaries = swarm.run(STEPS)?;
        let sums = summaries.iter().map(|s| (s.input_mean_objective, s.output_position_variance));
        let (sums, state) = (sums.collect::<Vec<_>>(), swarm.state());
        self.add(&name, (sums, &state.x, &state.v, &state.alive));
        Ok(())
    }

    fn check(self, name: &str) -> Result<()> {
        let path = format!("{}/tests/digests/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        if std::env::var("WRITE_DIGESTS").is_ok_and(|names| names.split(',').any(|n| n == name)) {
            std::fs::write(&path, &self.0).unwrap();
        }
        let pinned = std::fs::read_to_string(&path).unwrap();
        let is_new = |line: &&str| !pinned.lines().any(|pinned| pinned == *line);
        let changed: Vec<_> = self.0.lines().filter(is_new).collect();
        assert!(changed.is_empty(), "these are not in {path}: {changed:#?}");
        assert_eq!(self.0.lines().count(), pinned.lines().count());
        Ok(())
    }
}

/// A value with some of its fields changed.
macro_rules! with {
    ($base:expr, $($field:ident: $value:expr),*) => {{
        let mut changed = $base;
        $(changed.$field = $value;)*
        changed
    }};
}

/// Makes a configuration from the canonical one.
type Change = fn(GasConfig) -> GasConfig;

fn canonical(d: usize) -> GasConfig {
    GasConfig::euclidean(d, 0.04)
}

fn within(wall: f64, config: GasConfig) -> GasConfig {
    with!(config, low: PerAxis::All(-wall), high: PerAxis::All(wall))
}

/// A user's function for each role, in arithmetic that every platform rounds alike.
struct Own;

impl Objective for Own {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        DoubleWell.values(x, d, out)?;
        out.iter_mut().for_each(|value| *value = f64::from((*value + 100.0) as f32));
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        DoubleWell.gradients(x, d, out)
    }
}

impl ExtraForce for Own {
    fn accelerations(
        &self,
        _: &[f64],
        v: &[f64],
        _: usize,
        out: &mut [f64],
    ) -> Result<(), CallbackError> {
        out.iter_mut().zip(v).for_each(|(out, v)| *out = -v * v.abs());
        Ok(())
    }
}

impl FitnessRule for Own {
    fn fitness(&self, scores: &[f64], _: &[f64], out: &mut [f64]) -> Result<(), CallbackError> {
        out.iter_mut().zip(scores).for_each(|(out, score)| *out = 1.0 + score.max(0.0));
        Ok(())
    }
}

#[test]
fn objectives_have_their_pinned_bits() -> Result<()> {
    let mut table = Table::default();
    for (n, d) in SHAPES {
        let centers = vec![vec![0.5; d], vec![-0.25; d]];
        let objectives: [(_, Landscape); _] = [
            ("quadratic", Quadratic::default().into()),
            ("flat", Flat.into()),
            ("double-well", DoubleWell.into()),
            ("rastrigin", Rastrigin.into()),
            ("ackley", Ackley.into()),
            ("rosenbrock", Rosenbrock.into()),
            ("styblinski-tang", StyblinskiTang.into()),
            ("mixture", GaussianMixture::new(centers, &[0.5, 1.0], &[0.3, 0.7])?.into()),
            ("numeric", NumericGradient::new(Arc::new(Ackley)).into()),
            ("numeric-in-float32", NumericGradient::new(Arc::new(Own)).into()),
        ];
        for (name, landscape) in objectives {
            table.run(name, canonical(d), landscape, n)?;
        }
    }
    table.check("objectives")
}

#[test]
fn variants_have_their_pinned_bits() -> Result<()> {
    let variants: [(_, Change); _] = [
        ("deadly", |c| within(0.3, with!(c, position_noise: 0.5))),
        ("exponents", |c| with!(c, reward_exponent: 1.5, velocity_penalty: 0.2)),
        ("logarithmic-fitness", |c| with!(c, reward_exponent: 400.0)),
        ("uniform", |c| with!(c, companion_width: INF, donor_width: INF)),
        ("unsquashed", |c| within(0.5, with!(c, position_radius: INF, velocity_radius: INF))),
        ("uncapped", |c| with!(c, velocity_cap: INF)),
        ("unbounded", |c| within(INF, c)),
        ("substep", |c| within(0.5, with!(c, absorption: Absorption::Substep))),
        ("copy", |c| with!(c, collision: Collision::Copy)),
        ("donor-group", |c| with!(c, collision: Collision::DonorGroup)),
        ("greedy", |c| with!(c, pairing: Pairing::Greedy)),
        ("local", |c| with!(c, locality: 0.7)),
        ("history", |c| with!(c, collision: Collision::Copy, donor_history: 2)),
        ("viscous", |c| with!(c, viscosity: 1.5)),
        ("periodic", |c| within(0.3, with!(c, periodic: PerAxis::All(true)))),
        ("revivals-only", |c| within(0.1, with!(c, clone_saturation: INF))),
    ];
    let (mut table, bowl) = (Table::default(), || Landscape::from(Quadratic::default()));
    for (n, d) in SHAPES {
        for (name, change) in variants {
            table.run(name, change(canonical(d)), bowl(), n)?;
        }
        let ball = Ball::new(PerAxis::All(0.0), 0.6 * (d as f64).sqrt())?;
        let polytope = Polytope::new(&[vec![1.0; d]], &[0.1])?;
        for (name, landscape) in [
            ("ball", with!(bowl(), valid: Some(Arc::new(ball)))),
            ("polytope", with!(bowl(), valid: Some(Arc::new(polytope)))),
            ("extra-force", with!(bowl(), extra_force: Some(Arc::new(Own)))),
            ("fitness", with!(bowl(), fitness: Some(Arc::new(Own)))),
        ] {
            table.run(name, canonical(d), landscape, n)?;
        }
    }
    table.run("canonical", canonical(1), bowl(), 40)?;
    table.run("canonical", canonical(256), bowl(), 9)?;
    table.check("variants")
}

/// Under these widths, rejection and the all-pairs sums give way to other methods.
#[test]
fn narrow_kernels_have_their_pinned_bits() -> Result<()> {
    let variants: [(_, Change); _] = [
        ("independent", |c| c),
        ("greedy", |c| with!(c, pairing: Pairing::Greedy)),
        ("history", |c| with!(c, collision: Collision::Copy, donor_history: 1)),
    ];
    let mut table = Table::default();
    for (n, d) in [(12, 2), (300, 16), (3000, 2)] {
        for width in [0.3, 0.05, 0.001] {
            for (name, change) in variants {
                let config = with!(canonical(d), companion_width: width, donor_width: width);
                table.run(&format!("{name} width={width}"), change(config), Flat.into(), n)?;
            }
        }
        table.run("local", with!(canonical(d), locality: 0.05), Rastrigin.into(), n)?;
        let viscous = with!(canonical(d), viscosity: 1.5, viscosity_width: 0.05);
        table.run("viscous", viscous, Flat.into(), n)?;
    }
    table.check("narrow-kernels")
}

#[test]
fn laws_have_their_pinned_bits() -> Result<()> {
    let (mut table, never) = (Table::default(), &|| Ok(()));
    let sampling = Sampling { samples: Some(50), seed: 3, ..Sampling::default() };
    for n in [4, 30] {
        let (bowl, ball) =
            (Landscape::from(Quadratic::default()), Ball::new(PerAxis::All(0.0), 0.4)?);
        let in_ball = with!(bowl.clone(), valid: Some(Arc::new(ball)));
        for (name, landscape) in
            [("linear", bowl), ("rippled", Rastrigin.into()), ("ball", in_ball)]
        {
            let mut swarm = Swarm::uniform(within(0.5, canonical(2)), landscape, n, 7)?;
            swarm.run(STEPS)?;
            let now = swarm.snapshot().clone();
            let laws = WalkerLaws::new(swarm.config(), swarm.landscape(), now, sampling, never)?;
            let sums = [
                laws.cloned_variance(never)?.sums,
                laws.deaths(never)?.rows.sums,
                laws.conditional_deaths(0, never)?.deaths.sums,
            ];
            table.add(&format!("{name} n={n}"), sums);
        }
    }
    table.check("laws")
}

#[test]
fn searches_have_their_pinned_bits() -> Result<()> {
    let mut table = Table::default();
    for d in [2, 10] {
        for (name, objective) in
            [("ackley", &Ackley as &dyn Objective), ("rosenbrock", &Rosenbrock)]
        {
            let settings =
                with!(Settings::new(vec![(-4.0, 5.0); d], 7), maxfev: Some(600 * d as u64));
            let mut search = Search::new(&settings)?;
            search.run(objective)?;
            table.add(&format!("{name} d={d}"), (&search.progress().x, search.progress().value));
        }
    }
    table.check("minimize")
}
