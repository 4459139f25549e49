//! Arithmetic that the stages share. Every result has the same bits on every instruction set:
//! sums run in a fixed order, nothing is fused by the compiler, and the functions are our own.

pub mod column;
pub mod kd_tree;
pub mod kernel_sum;
pub mod math;
pub mod moments;
pub mod near_sum;
pub mod rows;
pub mod tiles;

pub use euclidean_gas_base::{lanes, simd};
