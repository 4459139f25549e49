//! The probability laws of a single walker over the next step.
