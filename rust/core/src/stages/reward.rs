//! The reward of each alive row: r = -U(x) - λ_vel·|v|².

use std::ops::Range;

use itertools::izip;

use super::Context;
use crate::blocks::BLOCK;
use crate::error::Result;
use crate::memory::fit;
use crate::numerics::lanes::update;
use crate::numerics::math;
use crate::numerics::moments::Moments;
use crate::numerics::rows::{alive_rows, clear_dead, rows, squared_norms};
use crate::numerics::simd::vectorized;
use crate::objective::{Objective, Quantity, evaluate};

#[derive(Default)]
pub struct Reward {
    /// 0 for dead rows.
    pub values: Vec<f64>,
    /// An entry for each swarm.
    pub measured: Vec<Measured>,
}

/// The figures of some alive rows.
#[derive(Clone, Default)]
pub struct Measured {
    pub objective: Moments,
    pub reward: Moments,
    /// The lowest objective, and the first row that has it.
    pub best: (f64, usize),
}

impl Measured {
    fn merge(self, later: Self) -> Self {
        Self {
            objective: self.objective.merge(later.objective),
            reward: self.reward.merge(later.reward),
            best: if later.best.0 < self.best.0 { later.best } else { self.best },
        }
    }
}

impl Reward {
    pub fn measure(&mut self, context: &Context, objective: &dyn Objective) -> Result<()> {
        let (state, layout, d) = (&*context.input.state, context.layout, context.config.d);
        let penalty = context.config.velocity_penalty;
        fit(&mut self.values, layout.rows());
        evaluate(
            objective,
            Quantity::Value,
            (&state.x, context.domain.circles.periods(), &state.alive),
            &mut self.values,
            &context.threads,
        )?;

        let measure =
            |range: Range<usize>, values: &mut [f64], out: &mut [Measured], _: &mut ()| {
                vectorized!({
                    let alive = &state.alive[range.clone()];
                    context.require_finite("objective's value", range.start, values, 1)?;
                    for (out, segment) in izip!(&mut *out, layout.segments(&range)) {
                        let (values, alive) = (&values[segment.clone()], &alive[segment.clone()]);
                        let (lowest, row) = lowest(values, alive);
                        let objective = Moments::of(&alive_rows(values, 1, alive));
                        let best = (lowest, range.start + segment.start + row);
                        *out = Measured { objective, reward: objective.negated(), best };
                    }
                    update(values, [], |value, []| 0.0 - value);
                    if penalty > 0.0 {
                        for (value, squared_speed) in
                            izip!(&mut *values, squared_norms(rows(&state.v, d, &range), d))
                        {
                            *value -= penalty * squared_speed;
                        }
                        clear_dead(values, 1, alive);
                        context.require_finite("reward", range.start, values, 1)?;
                        for (out, segment) in izip!(out, layout.segments(&range)) {
                            let alive = &alive[segment.clone()];
                            out.reward = Moments::of(&alive_rows(&values[segment], 1, alive));
                        }
                    }
                    Ok(())
                })
            };
        let (values, out) = (&mut self.values[..], &mut self.measured);
        context.threads.measure_blocks(
            (layout, BLOCK),
            values,
            out,
            &mut (),
            measure,
            Measured::merge,
        )
    }
}

/// The lowest value among the alive rows, and its row. Infinite if none is alive.
#[inline(always)]
fn lowest(values: &[f64], alive: &[bool]) -> (f64, usize) {
    // Integers in the order of the numbers, since a minimum of integers vectorizes.
    let rank = |value: f64, alive: bool| if alive { math::rank(value) } else { i64::MAX };
    let (mut least, mut first) = (i64::MAX, u64::MAX);
    for (&value, &alive) in izip!(values, alive) {
        least = least.min(rank(value, alive));
    }
    for (row, (&value, &alive)) in izip!(values, alive).enumerate() {
        first = first.min(if rank(value, alive) == least { row as u64 } else { u64::MAX });
    }
    (if alive[first as usize] { values[first as usize] } else { f64::INFINITY }, first as usize)
}
