//! Ready-made objectives.

mod benchmarks;
mod closures;
mod mixture;
mod numeric;

pub use benchmarks::{Ackley, DoubleWell, Flat, Quadratic, Rastrigin, Rosenbrock, StyblinskiTang};
pub use closures::from_fn;
pub use mixture::GaussianMixture;
pub use numeric::NumericGradient;
