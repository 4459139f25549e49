//! The motion after cloning: BAOAB, position diffusion, the smooth cap and the box.
//!
//! With c = e^(-γh) and q² = σ_v²·(1 - c²)/2γ:
//! B: v += F·h/2, A: x += v·h/2, O: v = c·v + q·ξ_v, A and B again, x += σ_x·√h·ξ_x, v = ψ(v).

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::cloning::Cloning;
use super::features::squash_factors;
use super::force::Force;
use super::walls::Walls;
use crate::config::{Absorption, GasConfig};
use crate::draws::Source;
use crate::error::Result;
use crate::memory::fit;
use crate::numerics::lanes::{add_scaled, scale};
use crate::numerics::rows::{alive_runs, rows};
use crate::numerics::simd::vectorized;
use crate::objective::Landscape;
use crate::random::Role;
use crate::raw::claim;
use crate::record::{Arrays, Plane, Sink};
use crate::state::State;
use crate::summary::Totals;
use crate::threads::{Threads, block_rows, blocks};
use crate::trace::Stage;

/// The constants of the motion.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients {
    pub half_step: f64,
    /// c
    pub damping: f64,
    /// q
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

pub struct Kinetics {
    coefficients: Coefficients,
    walls: Walls,
    /// The stage at which each row died, or -1.
    pub deaths: Vec<i8>,
    /// All rows' accelerations, when they cannot be worked out block by block.
    forces: Vec<f64>,
}

impl Kinetics {
    pub fn new(config: &GasConfig) -> Self {
        Self {
            coefficients: Coefficients::new(config),
            walls: Walls::new(config),
            deaths: Vec::new(),
            forces: Vec::new(),
        }
    }

    /// Writes the step's output to `next`, and returns its totals.
    pub fn advance(
        &mut self,
        context: &Context,
        landscape: &Landscape,
        cloning: &Cloning,
        next: &mut State,
        record: &mut Arrays,
    ) -> Result<Totals> {
        let (force, threads, d) =
            (Force { context, landscape }, &context.threads, context.config.d);
        let motion = &Motion {
            context,
            coefficients: self.coefficients,
            walls: &self.walls,
            thermostat: context.draws.source(Role::Thermostat),
            diffusion: context.draws.source(Role::Diffusion),
        };
        let deaths = &mut self.deaths;
        fit(deaths, context.n());
        let totals = if force.is_local() {
            // Each block goes through all the stages while it is in the cache.
            threads.map(motion.blocks(next, deaths, record), |mut block| {
                let mut forces = vec![0.0; block.x.len()];
                block.start(cloning)?;
                force.evaluate(block.x, block.v, block.alive, &mut forces, &Threads::SERIAL)?;
                block.first_half(&forces)?;
                force.evaluate(block.x, block.v, block.alive, &mut forces, &Threads::SERIAL)?;
                block.second_half(&forces)
            })?
        } else {
            let forces = &mut self.forces;
            fit(forces, next.x.len());
            threads
                .for_each(motion.blocks(next, deaths, record), |mut block| block.start(cloning))?;
            force.evaluate(&next.x, &next.v, &next.alive, forces, threads)?;
            threads.for_each(motion.blocks(next, deaths, record), |mut block| {
                block.first_half(rows(forces, d, &block.range))
            })?;
            force.evaluate(&next.x, &next.v, &next.alive, forces, threads)?;
            threads.map(motion.blocks(next, deaths, record), |mut block| {
                block.second_half(rows(forces, d, &block.range))
            })?
        };
        Ok(totals.into_iter().reduce(Totals::merge).expect("a swarm has a row"))
    }
}

/// What all blocks of a step share.
struct Motion<'a> {
    context: &'a Context<'a>,
    coefficients: Coefficients,
    walls: &'a Walls,
    thermostat: Source<'a>,
    diffusion: Source<'a>,
}

impl Motion<'_> {
    fn blocks<'a>(
        &'a self,
        state: &'a mut State,
        deaths: &'a mut [i8],
        record: &'a mut Arrays,
    ) -> impl Iterator<Item = Block<'a>> {
        let (d, size) = (self.context.config.d, block_rows(self.context.config.d));
        let coordinates = izip!(state.x.chunks_mut(size * d), state.v.chunks_mut(size * d));
        let marks = izip!(state.alive.chunks_mut(size), deaths.chunks_mut(size));
        izip!(blocks(self.context.n(), size), coordinates, marks, record.sinks(size * d)).map(
            move |(range, (x, v), (alive, deaths), sink)| Block {
                motion: self,
                d,
                range,
                x,
                v,
                alive,
                deaths,
                sink,
            },
        )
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

impl Block<'_> {
    fn start(&mut self, cloning: &Cloning) -> Result<()> {
        claim(self.x);
        claim(self.v);
        cloning.positions(&self.range, self.x, self.sink.plane(Plane::Jitter));
        cloning.velocities(&self.range, self.v);
        self.alive.fill(true);
        self.deaths.fill(-1);
        self.sink.put_plane(Plane::CloneX, self.x);
        self.sink.put_plane(Plane::CloneV, self.v);
        self.absorb(Stage::Clone);
        self.require_finite("position", self.x)
    }

    fn first_half(&mut self, forces: &[f64]) -> Result<()> {
        self.kick(forces, Plane::FirstForce, Plane::B1V)?;
        self.drift(Stage::A1, Plane::A1X);
        self.thermostat();
        self.drift(Stage::A2, Plane::A2X);
        self.require_finite("position", self.x)
    }

    fn second_half(&mut self, forces: &[f64]) -> Result<Totals> {
        self.kick(forces, Plane::SecondForce, Plane::B2V)?;
        self.diffuse();
        self.cap();
        self.absorb(Stage::Terminal);
        self.require_finite("position", self.x)?;
        self.require_finite("velocity", self.v)?;
        Ok(Totals::of(self.x, self.v, self.alive))
    }

    fn kick(&mut self, forces: &[f64], force_plane: Plane, plane: Plane) -> Result<()> {
        self.require_finite("force", forces)?;
        let half_step = self.motion.coefficients.half_step;
        self.on_alive(|_, v, span| vectorized!(add_scaled(v, half_step, &forces[span])));
        self.sink.put_plane(force_plane, forces);
        self.sink.put_plane(plane, self.v);
        Ok(())
    }

    fn drift(&mut self, stage: Stage, plane: Plane) {
        let half_step = self.motion.coefficients.half_step;
        self.on_alive(|x, v, _| vectorized!(add_scaled(x, half_step, v)));
        self.sink.put_plane(plane, self.x);
        self.absorb(stage);
    }

    fn thermostat(&mut self) {
        let Coefficients { damping, thermostat, .. } = self.motion.coefficients;
        let noise = &*self.motion.thermostat.normals(&self.range, self.d);
        self.on_alive(|_, v, span| {
            vectorized!(for (v, noise) in izip!(v, &noise[span]) {
                *v = damping * *v + thermostat * noise;
            })
        });
        self.sink.put_plane(Plane::Thermostat, noise);
        self.sink.put_plane(Plane::OV, self.v);
    }

    fn diffuse(&mut self) {
        let diffusion = self.motion.coefficients.diffusion;
        let noise = &*self.motion.diffusion.normals(&self.range, self.d);
        self.on_alive(|x, _, span| vectorized!(add_scaled(x, diffusion, &noise[span])));
        self.sink.put_plane(Plane::Diffusion, noise);
        self.absorb(Stage::Diffusion);
    }

    fn cap(&mut self) {
        let (d, cap) = (self.d, self.motion.context.config.velocity_cap);
        self.on_alive(|_, v, _| {
            let factors = squash_factors(v, d, cap);
            vectorized!(d, {
                for (v, factor) in izip!(v.chunks_exact_mut(d), factors) {
                    scale(v, factor);
                }
            });
        });
    }

    /// Marks the rows that a stage left outside the box, if the box is tested after that stage.
    fn absorb(&mut self, stage: Stage) {
        let tested = match self.motion.context.config.absorption {
            Absorption::Terminal => stage == Stage::Terminal,
            Absorption::Substep => stage != Stage::Terminal,
        };
        if tested {
            for k in self.motion.walls.outside(self.x).into_iter().map(|k| k as usize) {
                if std::mem::take(&mut self.alive[k]) {
                    self.deaths[k] = stage as i8;
                }
            }
        }
    }

    /// Applies a stage to each run of alive rows: to its x and v, given its span in the block.
    fn on_alive(&mut self, stage: impl Fn(&mut [f64], &mut [f64], Range<usize>)) {
        for run in alive_runs(self.alive) {
            let span = run.start * self.d..run.end * self.d;
            stage(&mut self.x[span.clone()], &mut self.v[span.clone()], span);
        }
    }

    fn require_finite(&self, quantity: &'static str, values: &[f64]) -> Result<()> {
        self.motion.context.require_finite(quantity, self.range.start, values, self.d)
    }
}
