//! The function to minimize.

use crate::error::{CallbackError, Result};

/// How an objective wants to be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Calls {
    /// On any alive rows, from any thread.
    Parallel,
    /// On any alive rows, from the thread that steps the swarm.
    Serial,
    /// On all N rows at once, from that thread. A dead row's slot holds a copy of an alive row.
    /// An ensemble that is `together` gives it the rows of many replicas.
    Batched,
}

/// A function U to minimize. `x` holds whole rows of `d` coordinates.
///
/// ```
/// # use euclidean_gas_base::{error::CallbackError, objective::Objective};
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
pub fn in_space(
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
