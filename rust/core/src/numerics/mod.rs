//! Arithmetic that the stages share. Every result has the same bits on every instruction set:
//! sums run in a fixed order, nothing is fused by the compiler, and the functions are our own.

pub mod kernel_sum;
pub mod lanes;
pub mod math;
pub mod moments;
pub mod rows;
pub mod simd;
