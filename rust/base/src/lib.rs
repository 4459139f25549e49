//! What the crates `euclidean-gas` and `euclidean-gas-minimize` share. Depend on one of those: each
//! re-exports what its users need.

#![forbid(unsafe_code)]

pub mod error;
pub mod lanes;
pub mod objective;
pub mod simd;
