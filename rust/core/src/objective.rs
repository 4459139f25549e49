//! The user's functions, and how the engine calls them.

use std::ops::Range;

use crate::blocks::block_rows;
use crate::error::{CallbackError, Error, Result, require};
use crate::memory::require_memory;
use crate::numerics::rows::{alive_rows, all, clear_dead, mask_dead, rows, select};
use crate::threads::Threads;

/// How an objective wants to be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Calls {
    /// On any alive rows, from any thread.
    Parallel,
    /// On any alive rows, from the thread that steps the swarm.
    Serial,
    /// On all N rows at once, from that thread. A dead row's slot holds a copy of an alive row.
    Batched,
}

/// A function U to minimize. `x` holds whole rows of `d` coordinates.
///
/// ```
/// use euclidean_gas::{CallbackError, Objective};
///
/// struct Slope;
///
/// impl Objective for Slope {
///     fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
///         x.chunks(d).zip(out).for_each(|(point, out)| *out = point.iter().sum());
///         Ok(())
///     }
///
///     fn gradients(&self, _: &[f64], _: usize, out: &mut [f64]) -> Result<(), CallbackError> {
///         out.fill(1.0);
///         Ok(())
///     }
/// }
/// ```
pub trait Objective: Send + Sync {
    /// Writes U at each row.
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError>;

    /// Writes ∇U at each row. Rows may lie outside the box.
    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError>;

    /// Writes U or ∇U in a box. `periods` has an entry for each axis, which is infinite unless the
    /// axis is periodic. By default the function is taken to have those periods already.
    fn in_box(
        &self,
        quantity: Quantity,
        x: &[f64],
        periods: &[f64],
        out: &mut [f64],
    ) -> Result<(), CallbackError> {
        in_space(self, quantity, x, periods.len(), out)
    }

    /// Whether the gradient comes from differences. A swarm then takes them itself, from `values`,
    /// with steps that suit its box.
    fn is_numeric(&self) -> bool {
        false
    }

    /// How to call each of the two methods above.
    fn calls(&self, _quantity: Quantity) -> Calls {
        Calls::Parallel
    }

    /// A rough cost of one row, for a function that may be slow. It steers how the rows are shared
    /// among threads, and changes no result.
    fn seconds_per_row(&self, _quantity: Quantity) -> f64 {
        0.0
    }

    /// The second derivative along each axis, if U is a sum of one parabola for each. The laws of
    /// death then have closed forms, and take this on trust.
    fn constant_curvatures(&self, _d: usize) -> Option<Vec<f64>> {
        None
    }

    /// Refuses a dimension in which the function is not defined.
    fn check(&self, _d: usize) -> Result<()> {
        Ok(())
    }
}

/// Which of an objective's two functions to evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// U: one number a row.
    Value,
    /// ∇U: `d` numbers a row.
    Gradient,
}

/// Writes U or ∇U, with no axis taken as periodic.
pub(crate) fn in_space(
    objective: &(impl Objective + ?Sized),
    quantity: Quantity,
    x: &[f64],
    d: usize,
    out: &mut [f64],
) -> Result<(), CallbackError> {
    match quantity {
        Quantity::Value => objective.values(x, d, out),
        Quantity::Gradient => objective.gradients(x, d, out),
    }
}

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
        let done = objective.in_box(quantity, x, periods, out);
        // Ready-made objectives pass the engine's own errors through this interface.
        done.map_err(|error| error.downcast().map_or_else(Error::Callback, |own| *own))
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
        Calls::Parallel => rows_a_task(objective, quantity, d).max(n / 4096).min(block_rows(d)),
    };
    threads.run_blocks((n, size), out, &mut (), call_on_alive, drop)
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
