//! Minimizes a function of your own, given as closures and as a type.

use euclidean_gas::objectives::from_fn;
use euclidean_gas::{CallbackError, GasConfig, Objective, Result, Swarm};

/// The squared distance from the point (target, ..., target). A type gets many rows in one call,
/// and may return an error, which undoes the step.
struct Bowl {
    target: f64,
}

impl Objective for Bowl {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        for (point, out) in x.chunks_exact(d).zip(out) {
            *out = point.iter().map(|x| (x - self.target).powi(2)).sum();
        }
        Ok(())
    }

    fn gradients(&self, x: &[f64], _: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        for (x, out) in x.iter().zip(out) {
            *out = 2.0 * (x - self.target);
        }
        Ok(())
    }
}

fn best_point(objective: impl Objective + 'static) -> Result<Vec<f64>> {
    let mut swarm = Swarm::uniform(GasConfig::euclidean(2, 0.04), objective, 500, 7)?;
    swarm.run(200)?;
    Ok(swarm.snapshot().best.as_ref().expect("a step was taken").x.clone())
}

fn main() -> Result<()> {
    let target = 0.5;
    let closures = from_fn(
        move |x| (x[0] - target).powi(2) + (x[1] - target).powi(2),
        move |x, out| out.copy_from_slice(&[2.0 * (x[0] - target), 2.0 * (x[1] - target)]),
    );
    let best = best_point(closures)?;
    println!("the best point is {best:.3?}");
    assert!(best.iter().all(|x| (x - target).abs() < 0.01));
    assert_eq!(best, best_point(Bowl { target })?);
    Ok(())
}
