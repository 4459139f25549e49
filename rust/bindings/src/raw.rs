//! All the `unsafe` of the bindings: arrays that share the engine's memory, and calls into C.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

use euclidean_gas::CallbackError;
use numpy::ndarray::ArrayViewD;
use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Keeps the memory of an array alive.
#[pyclass(frozen, module = "euclidean_gas._core")]
struct Owner(#[allow(dead_code)] Arc<dyn Any + Send + Sync>);

/// A read-only array over a part of `owner`, without a copy.
pub fn view<'py, O: Send + Sync + 'static, T: Element>(
    py: Python<'py>,
    owner: &Arc<O>,
    part: impl FnOnce(&O) -> &[T],
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    let values = ArrayViewD::from_shape(shape, part(owner))
        .map_err(|e| PyValueError::new_err(e.to_string()))?;
    let base = Bound::new(py, Owner(owner.clone()))?.into_any();
    // SAFETY: the array holds a share of the `Arc`, so nobody can free or change what the slice
    // borrows from it. NumPy refuses to make the array writable again, as `Owner` has no buffer.
    let array = unsafe { PyArrayDyn::borrow_from_array(&values, base) };
    array.readwrite().make_nonwriteable();
    Ok(array.into_any())
}

type PointFn = unsafe extern "C" fn(c_int, *mut f64, *mut f64, *mut c_void) -> c_int;
type BlockFn = unsafe extern "C" fn(c_int, c_int, *mut f64, *mut f64, *mut c_void) -> c_int;

/// A user's C function. The Python layer has checked its signature, where it has one.
pub struct Compiled {
    address: usize,
    user_data: usize,
    batched: bool,
}

impl Compiled {
    /// From the capsule of a `scipy.LowLevelCallable`, which the caller keeps alive.
    pub fn new(capsule: &Bound<PyCapsule>, batched: bool) -> PyResult<Self> {
        // SAFETY: the name is used at once, and nothing can rename the capsule in between.
        let name = capsule.name()?.map(|name| unsafe { name.as_cstr() });
        let address = capsule.pointer_checked(name)?.as_ptr() as usize;
        Ok(Self { address, user_data: capsule.context()? as usize, batched })
    }

    /// Fills `out`, which has `width` numbers for each row of `x`.
    pub fn call(
        &self,
        x: &[f64],
        d: usize,
        out: &mut [f64],
        width: usize,
    ) -> Result<(), CallbackError> {
        assert_eq!(x.len() * width, out.len() * d);
        // The function gets a copy that it may spoil, and what it does not write is not finite.
        let mut x = x.to_vec();
        out.fill(f64::NAN);
        let (data, rows) =
            (self.user_data as *mut c_void, if self.batched { (x.len() / d).max(1) } else { 1 });
        for (x, out) in x.chunks_mut(rows * d).zip(out.chunks_mut(rows * width)) {
            // SAFETY: both buffers have the documented lengths. That the function has the
            // documented signature and is thread-safe is its author's promise.
            let code = unsafe {
                if self.batched {
                    let function = std::mem::transmute::<usize, BlockFn>(self.address);
                    function(rows as c_int, d as c_int, x.as_mut_ptr(), out.as_mut_ptr(), data)
                } else {
                    let function = std::mem::transmute::<usize, PointFn>(self.address);
                    function(d as c_int, x.as_mut_ptr(), out.as_mut_ptr(), data)
                }
            };
            if code != 0 {
                return Err(
                    format!("the compiled function reported failure with code {code}").into()
                );
            }
        }
        Ok(())
    }
}
