//! Ready-made objectives.

mod benchmarks;
mod mixture;
mod numeric;

pub use benchmarks::{Ackley, DoubleWell, Flat, Quadratic, Rastrigin, Rosenbrock, StyblinskiTang};
pub use mixture::GaussianMixture;
pub use numeric::NumericGradient;
