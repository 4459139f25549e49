//! Tells which swarms of a cohort an error belongs to.

use std::ops::Range;

use crate::error::{CallbackError, Error, Result};
use crate::relay::Interrupted;

/// An error that is no replica's fault, such as Ctrl-C. A function that returns it pauses all
/// replicas, where any other error fails those that cause it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Interruption(pub CallbackError);

fn is_interruption(error: &Error) -> bool {
    matches!(error, Error::Callback(cause) if cause.is::<Interruption>() || cause.is::<Interrupted>())
}

/// What became of some swarms that could not do something together.
pub struct Parted<T> {
    /// The results of the parts that could, in order.
    pub done: Vec<T>,
    /// The others, each with the error that it has alone.
    pub failed: Vec<(usize, Error)>,
}

impl<T> Parted<T> {
    /// Has the halves of `swarms` try again, after they failed with `error`. Only an interruption
    /// is returned as an error.
    pub fn after(
        error: Error,
        swarms: Range<usize>,
        attempt: &mut impl FnMut(Range<usize>) -> Result<T>,
    ) -> Result<Self> {
        let mut parted = Self { done: Vec::new(), failed: Vec::new() };
        parted.halve(error, swarms, attempt)?;
        Ok(parted)
    }

    fn halve(
        &mut self,
        error: Error,
        swarms: Range<usize>,
        attempt: &mut impl FnMut(Range<usize>) -> Result<T>,
    ) -> Result<()> {
        if is_interruption(&error) {
            return Err(error);
        }
        if swarms.len() == 1 {
            self.failed.push((swarms.start, error));
            return Ok(());
        }
        let middle = swarms.start.midpoint(swarms.end);
        for half in [swarms.start..middle, middle..swarms.end] {
            match attempt(half.clone()) {
                Ok(result) => self.done.push(result),
                Err(error) => self.halve(error, half, attempt)?,
            }
        }
        Ok(())
    }
}
