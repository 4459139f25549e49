//! Run-time choice of vector instructions.
//!
//! Loops are plain Rust, compiled once for each instruction set. Whatever they call must be
//! `#[inline(always)]`, or it runs at the baseline's speed.

use std::sync::LazyLock;

use pulp::{Arch, WithSimd};

/// The widest instruction set that the CPU has and `EUCLIDEAN_GAS_SIMD` allows.
static ARCH: LazyLock<Arch> =
    LazyLock::new(|| match std::env::var("EUCLIDEAN_GAS_SIMD").as_deref() {
        Ok("baseline") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    });

/// The vector instructions in use: `"avx512"`, `"avx2"` or `"baseline"`.
pub fn instruction_set() -> &'static str {
    match *ARCH {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Arch::V3(_) => "avx2",
        _ => "baseline",
    }
}

/// The bound makes the closure `FnOnce` from the start. Any other kind is called through a shim,
/// which is not inlined and so loses the instruction set.
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    ARCH.dispatch(body)
}

/// Runs code that is generic over the instruction set with the widest one.
pub fn run<Job: WithSimd>(job: Job) -> Job::Output {
    ARCH.dispatch(job)
}

/// Runs the body with the widest instructions. Given a variable that holds a row length, it also
/// compiles a copy for each short length, in which the loops along a row disappear.
#[macro_export]
macro_rules! vectorized {
    ($body:expr) => {
        $crate::simd::dispatch(
            #[inline(always)]
            move || $body,
        )
    };
    ($d:ident, $body:expr) => {
        vectorized!($d, [1, 2, 3, 4, 5, 6, 7], $body)
    };
    ($d:ident, [$($short:literal),*], $body:expr) => {
        match $d {
            $($short => vectorized!({
                let $d: usize = $short;
                $body
            }),)*
            _ => vectorized!($body),
        }
    };
}
pub use vectorized;
