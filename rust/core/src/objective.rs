//! How the engine calls the user's functions.

use std::ops::Range;

pub(crate) use euclidean_gas_base::objective::in_space;
pub use euclidean_gas_base::objective::{Calls, Objective, Quantity};

use crate::blocks::{Layout, block_rows};
use crate::error::{Error, Result, require};
use crate::memory::require_memory;
use crate::numerics::rows::{alive_rows, all, clear_dead, mask_dead, rows, select};
use crate::threads::Threads;

/// A rough cost of the gradient at one row.
pub(crate) fn seconds_per_gradient(objective: &dyn Objective, d: usize) -> f64 {
    if objective.is_numeric() {
        (2 * d + 5) as f64 * objective.seconds_per_row(Quantity::Value)
    } else {
        objective.seconds_per_row(Quantity::Gradient)
    }
}

/// A block's rows, or fewer if they take too long to be shared well or interrupted.
pub(crate) fn rows_a_task(objective: &dyn Objective, quantity: Quantity, d: usize) -> usize {
    match objective.seconds_per_row(quantity) {
        0.0 => block_rows(d),
        seconds => ((200e-6 / seconds) as usize).clamp(1, block_rows(d)),
    }
}

/// Evaluates an objective on the alive rows as it wants to be called. Dead rows get zeros.
pub(crate) fn evaluate(
    objective: &dyn Objective,
    quantity: Quantity,
    (x, periods, alive): (&[f64], &[f64], &[bool]),
    out: &mut [f64],
    threads: &Threads,
) -> Result<()> {
    let (n, d) = (alive.len(), periods.len());
    let width = if quantity == Quantity::Value { 1 } else { d };
    let call = |x: &[f64], out: &mut [f64]| {
        objective.in_box(quantity, x, periods, out).map_err(Error::from_callback)
    };
    let call_on_alive = |range: Range<usize>, out: &mut [f64], (): &mut ()| {
        let (x, alive) = (rows(x, d, &range), &alive[range]);
        if all(alive) {
            return call(x, out);
        }
        let survivors = select(0..alive.len(), |i| alive[i]);
        if !survivors.is_empty() {
            call(&alive_rows(x, d, alive), &mut out[..survivors.len() * width])?;
        }
        for (k, &i) in survivors.iter().enumerate().rev() {
            out.copy_within(k * width..(k + 1) * width, i as usize * width);
        }
        clear_dead(out, width, alive);
        Ok(())
    };
    let size = match objective.calls(quantity) {
        Calls::Batched => {
            if alive.contains(&true) {
                call(&mask_dead(x, d, alive), out)?;
            }
            clear_dead(out, width, alive);
            return Ok(());
        }
        Calls::Serial => n,
        _ => rows_a_task(objective, quantity, d).max(n / 4096).min(block_rows(d)),
    };
    threads.run_blocks((Layout::single(n), size), out, &mut (), call_on_alive, drop)
}

/// U or ∇U at any number of points with `d` coordinates each, on the calling thread.
pub fn evaluate_points(
    objective: &dyn Objective,
    quantity: Quantity,
    x: &[f64],
    d: usize,
) -> Result<Vec<f64>> {
    evaluate_in_box(objective, quantity, x, &vec![f64::INFINITY; d])
}

/// [`evaluate_points`] in a box with these periods, as [`Objective::in_box`] takes them.
pub fn evaluate_in_box(
    objective: &dyn Objective,
    quantity: Quantity,
    x: &[f64],
    periods: &[f64],
) -> Result<Vec<f64>> {
    let d = periods.len();
    require!(
        d > 0 && x.len().is_multiple_of(d),
        "x must hold whole points of at least 1 coordinate, got d = {d}"
    );
    objective.check(d)?;
    let n = x.len() / d;
    let len = if quantity == Quantity::Value { n } else { x.len() };
    require_memory(8.0 * len as f64, || format!("the objective at {n} points"))?;
    let mut out = vec![0.0; len];
    if n > 0 {
        evaluate(objective, quantity, (x, periods, &vec![true; n]), &mut out, &Threads::SERIAL)?;
    }
    Ok(out)
}
