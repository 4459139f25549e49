//! The walls of the closed box. A periodic axis has none.

use itertools::izip;

use crate::config::GasConfig;
use crate::numerics::rows::select;
use crate::numerics::simd::vectorized;

#[derive(Clone)]
pub struct Walls {
    d: usize,
    /// The walls, repeated for as many rows as fill a few vectors.
    low: Vec<f64>,
    high: Vec<f64>,
}

#[inline(always)]
fn inside(x: &[f64], low: &[f64], high: &[f64]) -> bool {
    let mut breaches = 0u64;
    for (x, low, high) in izip!(x, low, high) {
        breaches |= u64::from((x < low) | (x > high));
    }
    breaches == 0
}

impl Walls {
    pub fn new(config: &GasConfig) -> Self {
        let ((low, high), rows) = (config.walls(), 128usize.div_ceil(config.d));
        Self { d: config.d, low: low.repeat(rows), high: high.repeat(rows) }
    }

    /// The rows of `x` that are outside.
    pub fn outside(&self, x: &[f64]) -> Vec<u32> {
        let Self { d, ref low, ref high } = *self;
        vectorized!({
            let mut found = Vec::new();
            for (group, x) in x.chunks(low.len()).enumerate() {
                if !inside(x, low, high) {
                    let breaches = select(0..x.len() / d, |i| !inside(&x[i * d..][..d], low, high));
                    found.extend(breaches.iter().map(|i| i + (group * low.len() / d) as u32));
                }
            }
            found
        })
    }

    /// Says which wall a point is beyond, if any.
    pub fn describe_breach(&self, point: &[f64]) -> Option<String> {
        let mut axes = izip!(0.., point, &self.low, &self.high);
        let breach = axes.find(|(_, x, low, high)| x < low || x > high);
        breach.map(|(axis, x, low, high)| {
            format!("on axis {axis} it is at {x:?}, and the box is [{low:?}, {high:?}]")
        })
    }
}
