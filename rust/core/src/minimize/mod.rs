//! The gas as a global optimizer.
