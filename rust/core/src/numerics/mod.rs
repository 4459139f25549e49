//! Arithmetic that the stages share. Every result has the same bits on every instruction set:
//! sums run in a fixed order, nothing is fused, and the C library is never called.

pub mod kernel_sum;
pub mod math;
pub mod moments;
pub mod rows;
pub mod simd;
