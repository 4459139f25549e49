//! Ready-made objectives.

mod benchmarks;
mod closures;
mod mixture;
mod numeric;
mod periodic;
mod plateau;
mod step_search;

pub use benchmarks::{Ackley, DoubleWell, Flat, Quadratic, Rastrigin, Rosenbrock, StyblinskiTang};
pub use closures::from_fn;
pub use mixture::GaussianMixture;
pub(crate) use numeric::Differences;
pub use numeric::NumericGradient;
