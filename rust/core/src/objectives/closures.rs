//! An objective from two closures.

use crate::error::CallbackError;
use crate::objective::Objective;

/// The objective whose `value` at a point is returned, and whose `gradient` is written to the
/// second argument. Any thread may call them.
pub fn from_fn(
    value: impl Fn(&[f64]) -> f64 + Send + Sync,
    gradient: impl Fn(&[f64], &mut [f64]) + Send + Sync,
) -> impl Objective {
    Closures { value, gradient }
}

struct Closures<V, G> {
    value: V,
    gradient: G,
}

impl<V, G> Objective for Closures<V, G>
where
    V: Fn(&[f64]) -> f64 + Send + Sync,
    G: Fn(&[f64], &mut [f64]) + Send + Sync,
{
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        for (point, out) in x.chunks_exact(d).zip(out) {
            *out = (self.value)(point);
        }
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        // An entry that the closure leaves alone is then 0, and not what an earlier step left.
        out.fill(0.0);
        for (point, out) in x.chunks_exact(d).zip(out.chunks_exact_mut(d)) {
            (self.gradient)(point, out);
        }
        Ok(())
    }
}
