//! What can go wrong.

/// An error raised by the caller's own code: an objective, a force or an interrupt check.
pub type CallbackError = Box<dyn std::error::Error + Send + Sync>;

/// The result of an operation that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused. A failed step leaves its swarm as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is not acceptable. The text names it, its value and what is allowed.
    #[error("{0}")]
    Invalid(String),
    /// A step met an infinity or a NaN.
    #[error("the {quantity} of row {row} is not finite at step {step}{detail}")]
    NonFinite {
        /// What was being computed.
        quantity: &'static str,
        /// The step's number. The first is 1.
        step: u64,
        /// The first row affected.
        row: usize,
        /// Where it happened and what to do, if that is known.
        detail: String,
    },
    /// The job needs more memory than there is.
    #[error("{job} needs {:.3} GB of memory, {}", needed / 1e9, shortage(*available))]
    Memory {
        /// What was asked for.
        job: String,
        /// Bytes needed.
        needed: f64,
        /// Bytes available, or `None` if the system refused a trial allocation.
        available: Option<f64>,
    },
    /// The caller's own error, unchanged.
    #[error(transparent)]
    Callback(#[from] CallbackError),
}

impl Error {
    /// Wraps the error of an objective. Numeric gradients pass this crate's own errors that way,
    /// and those come back as they were.
    pub fn from_callback(error: CallbackError) -> Self {
        error.downcast().map_or_else(Self::Callback, |own| *own)
    }
}

fn shortage(available: Option<f64>) -> String {
    match available {
        Some(bytes) => format!("and {:.3} GB is available", bytes / 1e9),
        None => "which the system refuses to give; a limit such as ulimit -v may be set".to_owned(),
    }
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)*)));
        }
    };
}
pub use require;
