//! `euclidean_gas._core`: conversion, callbacks and signals. The mathematics is in the core crate.

#![deny(unsafe_code)]

mod batch;
mod callback;
mod convert;
mod ensemble;
mod functions;
mod laws;
mod minimize;
mod model;
mod observer;
#[allow(unsafe_code)]
mod raw;
mod signals;
mod snapshot;
mod swarm;
mod trace;

use euclidean_gas as gas;
use pyo3::prelude::*;

use crate::convert::OrRaise;

/// This allocator is quick on short-lived blocks, aligns arrays to cache lines, and backs the
/// large ones with huge pages. On macOS it would take fixed thread-local slots, which clash with
/// another copy of it in the process, such as pyarrow's.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Raises `MemoryError` unless `needed` more bytes are available.
#[pyfunction]
fn require_memory(needed: f64, job: String) -> PyResult<()> {
    gas::require_memory(needed, || job).or_raise()
}

/// The memory that one step's trace takes for each walker.
#[pyfunction]
fn trace_bytes_per_row(d: usize) -> f64 {
    gas::StepTrace::bytes_per_row(d)
}

/// The vector instructions in use.
#[pyfunction]
fn instruction_set() -> &'static str {
    gas::instruction_set()
}

// The Python layer has no locks around its caches, and arrays are read in place.
#[pymodule(gil_used = true)]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("STREAM_VERSION", gas::STREAM_VERSION)?;
    module.add(
        "STAGES",
        pyo3::types::PyTuple::new(module.py(), gas::Stage::ALL.map(|(_, name)| name))?,
    )?;
    module.add_function(wrap_pyfunction!(ensemble::run_replicas, module)?)?;
    module.add_function(wrap_pyfunction!(require_memory, module)?)?;
    module.add_function(wrap_pyfunction!(trace_bytes_per_row, module)?)?;
    module.add_function(wrap_pyfunction!(instruction_set, module)?)?;
    module.add_class::<functions::Function>()?;
    module.add("STATUSES", pyo3::types::PyTuple::new(module.py(), batch::STATUSES)?)?;
    module.add_class::<model::Config>()?;
    module.add_class::<model::Landscape>()?;
    module.add_class::<model::Region>()?;
    module.add_class::<model::Schedule>()?;
    module.add("CoupledRowsError", module.py().get_type::<callback::CoupledRowsError>())?;
    module.add_class::<observer::Plan>()?;
    module.add_class::<snapshot::Snapshot>()?;
    module.add_class::<swarm::Swarm>()?;
    module.add_class::<trace::StepTrace>()?;
    laws::register(module)?;
    minimize::register(module)
}
