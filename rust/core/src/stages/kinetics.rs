//! The motion after cloning: BAOAB, position diffusion, the smooth cap and the domain.
//!
//! With c = e^(-γh) and q² = σ_v²·(1 - c²)/2γ:
//! B: v += F·h/2, A: x += v·h/2, O: v = c·v + q·ξ_v, A and B again, x += σ_x·√h·ξ_x, v = ψ(v).

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::cloning::{self, Cloning};
use super::features::squash_factors;
use super::force::Force;
use crate::blocks::{Rows, block_rows};
use crate::config::{Absorption, GasConfig};
use crate::domain::Domain;
use crate::draws::Buffer;
use crate::error::{Error, Result};
use crate::landscape::Landscape;
use crate::memory::{at_least, fit};
use crate::numerics::lanes::{add_scaled, scale, update};
use crate::numerics::rows::{alive_spans, all_finite, first_non_finite, row, rows};
use crate::numerics::simd::vectorized;
use crate::random::Role;
use crate::raw::claim;
use crate::record::{Arrays, Plane, Sink, Stage};
use crate::state::State;
use crate::summary::Totals;
use crate::threads::Threads;

const OUTSIDE: &str = "Walkers die only at the end of a step, so forces are taken outside too. With \
                       absorption=\"substep\" they are not";

/// The constants of the motion.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients {
    pub half_step: f64,
    /// c, the thermostat's factor on the velocity.
    pub damping: f64,
    /// q, the deviation of the thermostat's noise.
    pub thermostat: f64,
    /// σ_x·√h
    pub diffusion: f64,
}

impl Coefficients {
    pub fn new(config: &GasConfig) -> Self {
        let GasConfig { h, friction, .. } = *config;
        let decay = 2.0 * friction * h;
        let time = if decay < f64::EPSILON { h } else { -0.5 * libm::expm1(-decay) / friction };
        Self {
            half_step: 0.5 * h,
            damping: libm::exp(-friction * h),
            thermostat: config.velocity_noise * time.sqrt(),
            diffusion: config.position_noise * h.sqrt(),
        }
    }
}

/// One part of the motion.
#[derive(Clone, Copy, PartialEq)]
enum Move {
    Clone,
    /// Works out the accelerations for the next kick.
    Force,
    Kick(Stage),
    Drift(Stage),
    Thermostat,
    Diffuse,
    Cap,
    /// Lets the rows die that this stage left outside the domain.
    Absorb(Stage),
}

/// The motion in order. Which of the tests are made depends on [`Absorption`]. A kick comes right
/// after its force, since what a block keeps in its [`Scratch`] does not outlast a pass.
const MOVES: [Move; 15] = [
    Move::Clone,
    Move::Absorb(Stage::Clone),
    Move::Force,
    Move::Kick(Stage::B1),
    Move::Drift(Stage::A1),
    Move::Absorb(Stage::A1),
    Move::Thermostat,
    Move::Drift(Stage::A2),
    Move::Absorb(Stage::A2),
    Move::Force,
    Move::Kick(Stage::B2),
    Move::Diffuse,
    Move::Absorb(Stage::Diffusion),
    Move::Cap,
    Move::Absorb(Stage::Terminal),
];

pub struct Kinetics {
    coefficients: Coefficients,
    moves: Vec<Move>,
    /// The stage at which each row died, or -1.
    pub deaths: Vec<i8>,
    /// Those of each swarm's output.
    pub totals: Vec<Totals>,
    /// All rows' accelerations, when they cannot be worked out block by block.
    forces: Vec<f64>,
    scratch: Scratch,
}

/// Where the runs of alive rows lie in a block's x and v.
type Spans = [Range<usize>];

/// A block's working arrays.
#[derive(Default)]
struct Scratch {
    spans: Vec<Range<usize>>,
    cloning: cloning::Scratch,
    /// The accelerations, when the block works them out.
    forces: Vec<f64>,
    noise: Buffer,
    cap_factors: Vec<f64>,
    totals: Vec<f64>,
}

impl Kinetics {
    pub fn new(config: &GasConfig) -> Self {
        let is_made = |part: &Move| match (part, config.absorption) {
            (Move::Absorb(stage), Absorption::Terminal) => *stage == Stage::Terminal,
            (Move::Absorb(stage), Absorption::Substep) => *stage != Stage::Terminal,
            _ => true,
        };
        Self {
            coefficients: Coefficients::new(config),
            moves: MOVES.into_iter().filter(is_made).collect(),
            deaths: Vec::new(),
            totals: Vec::new(),
            forces: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    /// Takes up other values of the configuration's numbers.
    pub fn configure(&mut self, config: &GasConfig) {
        self.coefficients = Coefficients::new(config);
    }

    /// Writes the step's output to `next`, and takes its totals.
    ///
    /// A block goes through as many moves as it can while it is in the cache. A move that needs all
    /// rows at once, such as a call to a user's function, comes between two such passes.
    pub fn advance(
        &mut self,
        context: &Context,
        landscape: &Landscape,
        cloning: &Cloning,
        next: &mut State,
        record: &mut Arrays,
    ) -> Result<()> {
        let (force, threads) = (Force { context, landscape }, &context.threads);
        let motion = &Motion { context, coefficients: self.coefficients, force, cloning };
        let local_force = force.is_local();
        let needs_all_rows = |part: &Move| match part {
            Move::Force => !local_force,
            Move::Absorb(_) => !context.domain.is_local(),
            _ => false,
        };
        fit(&mut self.deaths, context.rows());
        fit(&mut self.forces, if local_force { 0 } else { next.x.len() });
        let sizes = (context.layout, block_rows(context.config.d));
        let mut moves = &self.moves[..];
        loop {
            let (pass, rest) =
                moves.split_at(moves.iter().take_while(|m| !needs_all_rows(m)).count());
            let walkers = Walkers {
                x: &mut next.x,
                v: &mut next.v,
                alive: &mut next.alive,
                deaths: &mut self.deaths,
                sink: record.sink(),
            };
            let Some((between, rest)) = rest.split_first() else {
                let finish = |range, walkers, totals: &mut [Totals], scratch: &mut Scratch| {
                    let mut block = Block::new(motion, range, walkers);
                    block.make(pass, &self.forces, scratch)?;
                    block.take_totals(totals, &mut scratch.totals)
                };
                return threads.measure_blocks(
                    sizes,
                    walkers,
                    &mut self.totals,
                    &mut self.scratch,
                    finish,
                    Totals::merge,
                );
            };
            if !pass.is_empty() {
                let make = |range, walkers, scratch: &mut Scratch| {
                    Block::new(motion, range, walkers).make(pass, &self.forces, scratch)
                };
                threads.run_blocks(sizes, walkers, &mut self.scratch, make, drop)?;
            }
            match *between {
                Move::Absorb(stage) => {
                    absorb(context.domain, stage, &next.x, &mut next.alive, &mut self.deaths)?;
                }
                _ => force.evaluate(&next.x, &next.v, &next.alive, &mut self.forces, threads)?,
            }
            moves = rest;
        }
    }
}

fn absorb(
    domain: &Domain,
    stage: Stage,
    x: &[f64],
    alive: &mut [bool],
    deaths: &mut [i8],
) -> Result<()> {
    for i in domain.absorb(x, alive)? {
        deaths[i as usize] = stage as i8;
    }
    Ok(())
}

/// What all blocks of a step share.
struct Motion<'a> {
    context: &'a Context<'a>,
    coefficients: Coefficients,
    force: Force<'a>,
    cloning: &'a Cloning<'a>,
}

/// Some consecutive rows of the step's output.
struct Walkers<'a> {
    x: &'a mut [f64],
    v: &'a mut [f64],
    alive: &'a mut [bool],
    deaths: &'a mut [i8],
    sink: Sink<'a>,
}

impl Rows for Walkers<'_> {
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self {
        Self {
            x: self.x.take_rows(len, remaining),
            v: self.v.take_rows(len, remaining),
            alive: self.alive.take_rows(len, remaining),
            deaths: self.deaths.take_rows(len, remaining),
            sink: self.sink.take_rows(len, remaining),
        }
    }
}

/// Some consecutive rows on their way through the stages.
struct Block<'a> {
    motion: &'a Motion<'a>,
    d: usize,
    range: Range<usize>,
    x: &'a mut [f64],
    v: &'a mut [f64],
    alive: &'a mut [bool],
    deaths: &'a mut [i8],
    sink: Sink<'a>,
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn new(motion: &'a Motion, range: Range<usize>, walkers: Walkers<'a>) -> Self {
        let Walkers { x, v, alive, deaths, sink } = walkers;
        Self { motion, d: motion.context.config.d, range, x, v, alive, deaths, sink }
    }

    /// `swarm_forces` has the accelerations of the whole swarm, unless each block works out its own.
    fn make(&mut self, moves: &[Move], swarm_forces: &[f64], scratch: &mut Scratch) -> Result<()> {
        let Scratch { spans, cloning, forces, noise, cap_factors, .. } = scratch;
        let shared_forces =
            (!swarm_forces.is_empty()).then(|| rows(swarm_forces, self.d, &self.range));
        // Until the rows have been cloned, their marks are stale.
        if moves.first() != Some(&Move::Clone) {
            alive_spans(self.alive, self.d, spans);
        }
        vectorized!({
            for &part in moves {
                match part {
                    Move::Clone => {
                        self.clone_rows(cloning);
                        self.require_finite("position", self.x)?;
                        alive_spans(self.alive, self.d, spans);
                    }
                    Move::Force => self.find_forces(forces)?,
                    Move::Kick(stage) => {
                        self.kick(stage, spans, shared_forces.unwrap_or(forces))?
                    }
                    Move::Drift(stage) => self.drift(stage, spans)?,
                    Move::Thermostat => self.thermostat(spans, noise),
                    Move::Diffuse => self.diffuse(spans, noise),
                    Move::Cap => self.cap(spans, cap_factors),
                    Move::Absorb(stage) => {
                        absorb(self.motion.context.domain, stage, self.x, self.alive, self.deaths)?;
                        alive_spans(self.alive, self.d, spans);
                    }
                }
            }
            Ok(())
        })
    }

    fn take_totals(&self, totals: &mut [Totals], buffer: &mut Vec<f64>) -> Result<()> {
        let (Context { layout, domain, .. }, d) = (self.motion.context, self.d);
        vectorized!(d, [1, 2, 3], {
            self.require_finite("position", self.x)?;
            self.require_finite("velocity", self.v)?;
            for (totals, segment) in izip!(totals, layout.segments(&self.range)) {
                let (x, v) = (rows(self.x, d, &segment), rows(self.v, d, &segment));
                totals.take(x, v, d, &self.alive[segment], &domain.circles, buffer);
            }
            Ok(())
        })
    }

    fn clone_rows(&mut self, scratch: &mut cloning::Scratch) {
        claim(self.x);
        claim(self.v);
        self.motion.cloning.positions(&self.range, self.x, scratch, self.sink.plane(Plane::Jitter));
        self.motion.cloning.velocities(&self.range, self.v, scratch);
        self.alive.fill(true);
        self.deaths.fill(-1);
        self.sink.put_plane(Plane::CloneX, self.x);
        self.sink.put_plane(Plane::CloneV, self.v);
    }

    fn find_forces(&mut self, forces: &mut Vec<f64>) -> Result<()> {
        fit(forces, self.x.len());
        self.motion.force.evaluate(self.x, self.v, self.alive, forces, &Threads::SERIAL)
    }

    #[inline(always)]
    fn kick(&mut self, stage: Stage, spans: &Spans, forces: &[f64]) -> Result<()> {
        if !all_finite(forces) {
            return Err(self.force_error(stage, first_non_finite(forces, self.d).unwrap_or(0)));
        }
        add_on(spans, self.v, self.motion.coefficients.half_step, forces);
        let first = stage == Stage::B1;
        self.sink.put_plane(if first { Plane::FirstForce } else { Plane::SecondForce }, forces);
        self.sink.put_plane(if first { Plane::B1V } else { Plane::B2V }, self.v);
        Ok(())
    }

    #[cold]
    fn force_error(&self, stage: Stage, k: usize) -> Error {
        let Context { domain, draws, .. } = self.motion.context;
        let point = row(self.x, self.d, k);
        let advice = match domain.breached_wall(point) {
            Some(wall) => format!("That is outside the box: {wall}. {OUTSIDE}"),
            None if domain.has_region()
                && self.motion.context.config.absorption == Absorption::Terminal =>
            {
                format!("That may be outside the valid region. {OUTSIDE}")
            }
            None => "Give a force that is finite there, or leave the point out with valid= and \
                     absorption=\"substep\""
                .to_owned(),
        };
        let detail = format!(", in the kick {stage:?} at x = {point:?}. {advice}");
        Error::NonFinite { quantity: "force", step: draws.step, row: self.range.start + k, detail }
    }

    #[inline(always)]
    fn drift(&mut self, stage: Stage, spans: &Spans) -> Result<()> {
        add_on(spans, self.x, self.motion.coefficients.half_step, self.v);
        self.motion.context.domain.circles.wrap(self.x);
        if stage == Stage::A1 {
            self.sink.put_plane(Plane::A1X, self.x);
            return Ok(());
        }
        self.sink.put_plane(Plane::A2X, self.x);
        self.require_finite("position", self.x)
    }

    #[inline(always)]
    fn thermostat(&mut self, spans: &Spans, buffer: &mut Buffer) {
        let Coefficients { damping, thermostat, .. } = self.motion.coefficients;
        let noise =
            self.motion.context.draws.source(Role::Thermostat).normals(&self.range, self.d, buffer);
        for span in spans {
            let (v, noise) = (&mut self.v[span.clone()], &noise[span.clone()]);
            update(v, [noise], |v, [noise]| damping * v + thermostat * noise);
        }
        self.sink.put_plane(Plane::Thermostat, noise);
        self.sink.put_plane(Plane::OV, self.v);
    }

    #[inline(always)]
    fn diffuse(&mut self, spans: &Spans, buffer: &mut Buffer) {
        let noise =
            self.motion.context.draws.source(Role::Diffusion).normals(&self.range, self.d, buffer);
        add_on(spans, self.x, self.motion.coefficients.diffusion, noise);
        self.sink.put_plane(Plane::Diffusion, noise);
        self.motion.context.domain.circles.wrap(self.x);
    }

    fn cap(&mut self, spans: &Spans, factors: &mut Vec<f64>) {
        let (d, cap) = (self.d, self.motion.context.config.velocity_cap);
        vectorized!(d, {
            for span in spans {
                let (v, factors) = (&mut self.v[span.clone()], at_least(factors, span.len() / d));
                squash_factors(v, d, cap, factors);
                for (v, &factor) in izip!(v.chunks_exact_mut(d), &*factors) {
                    scale(v, factor);
                }
            }
        });
    }

    #[inline(always)]
    fn require_finite(&self, quantity: &'static str, values: &[f64]) -> Result<()> {
        self.motion.context.require_finite(quantity, self.range.start, values, self.d)
    }
}

/// y += factor·x, on some spans of the two.
#[inline(always)]
fn add_on(spans: &Spans, y: &mut [f64], factor: f64, x: &[f64]) {
    for span in spans {
        add_scaled(&mut y[span.clone()], factor, &x[span.clone()]);
    }
}
