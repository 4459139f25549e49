//! Passes the calling thread's interrupt on to helpers whose tasks are long.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use crate::error::CallbackError;
use crate::threads::Interrupt;

/// What every thread gets in place of the interrupt's own error.
#[derive(Debug, thiserror::Error)]
#[error("the work was interrupted")]
pub struct Interrupted;

/// Only the thread that made it asks the interrupt. The others learn its answer.
pub struct Relay<'a> {
    interrupt: Interrupt<'a>,
    caller: ThreadId,
    interrupted: AtomicBool,
    cause: Mutex<Option<CallbackError>>,
}

impl<'a> Relay<'a> {
    pub fn new(interrupt: Interrupt<'a>) -> Self {
        let caller = thread::current().id();
        Self { interrupt, caller, interrupted: false.into(), cause: None.into() }
    }

    /// An interrupt for the current thread, which fails with [`Interrupted`].
    pub fn listen(&self) -> impl Fn() -> Result<(), CallbackError> + Sync {
        let is_caller = thread::current().id() == self.caller;
        move || {
            if is_caller && let Err(cause) = (self.interrupt)() {
                *self.cause.lock().expect("only the caller locks it") = Some(cause);
                self.interrupted.store(true, Relaxed);
            }
            if self.interrupted.load(Relaxed) { Err(Interrupted.into()) } else { Ok(()) }
        }
    }

    /// The interrupt's error, if it has failed.
    pub fn take_cause(&self) -> Option<CallbackError> {
        self.cause.lock().expect("only the caller locks it").take()
    }
}
