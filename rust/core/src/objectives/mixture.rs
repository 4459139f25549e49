//! The potential of a mixture of round Gaussians.

use std::f64::consts::TAU;

use itertools::izip;

use super::periodic::{has_circles, nearest_image};
use crate::error::{CallbackError, Result, require};
use crate::numerics::lanes::{sum_over, update};
use crate::numerics::math::{exp, ln};
use crate::numerics::simd::vectorized;
use crate::objective::{Objective, Quantity};

/// U = -ln Σ weightₖ·N(x; centerₖ, widthₖ²·I), with the weights scaled to sum to 1.
#[derive(Clone, Debug)]
pub struct GaussianMixture {
    peaks: Vec<Peak>,
}

#[derive(Clone, Debug)]
struct Peak {
    center: Vec<f64>,
    precision: f64,
    log_height: f64,
}

impl GaussianMixture {
    /// A mixture with one centre, width and weight for each Gaussian.
    pub fn new(centers: Vec<Vec<f64>>, widths: &[f64], weights: &[f64]) -> Result<Self> {
        let (count, d) = (centers.len(), centers.first().map_or(0, Vec::len));
        require!(
            d > 0 && centers.iter().all(|c| c.len() == d && c.iter().all(|x| x.is_finite())),
            "centers must be one or more finite points of the same dimension"
        );
        for (name, values) in [("widths", widths), ("weights", weights)] {
            require!(
                values.len() == count && values.iter().all(|&x| x > 0.0 && x.is_finite()),
                "{name} must be {count} positive finite numbers, one for each centre, got {values:?}"
            );
        }
        let total: f64 = weights.iter().sum();
        let peaks = izip!(centers, widths, weights).map(|(center, width, weight)| Peak {
            center,
            precision: 1.0 / (width * width),
            log_height: libm::log(weight / total) - d as f64 * libm::log(TAU.sqrt() * width),
        });
        Ok(Self { peaks: peaks.collect() })
    }

    /// Writes U or ∇U, where `offset` takes a coordinate, a centre's and the axis's period to the
    /// way from that centre.
    fn evaluate(
        &self,
        quantity: Quantity,
        (x, periods): (&[f64], &[f64]),
        out: &mut [f64],
        offset: impl Fn(f64, f64, f64) -> f64 + Copy,
    ) {
        let d = periods.len();
        let [ratios, sums, largest] = self.densities(x, periods, offset);
        if quantity == Quantity::Value {
            return vectorized!({
                for (out, &sum, largest) in izip!(out, &sums, &largest) {
                    *out = -(largest + ln(sum));
                }
            });
        }
        out.fill(0.0);
        vectorized!(d, [1, 2, 3], {
            for (peak, ratios) in izip!(&self.peaks, ratios.chunks_exact(sums.len().max(1))) {
                for (out, x, ratio, sum) in
                    izip!(out.chunks_exact_mut(d), x.chunks_exact(d), ratios, &sums)
                {
                    let pull = peak.precision * ratio / sum;
                    update(out, [x, &peak.center, periods], |sum, [x, center, period]| {
                        sum + pull * offset(x, center, period)
                    });
                }
            }
        });
    }

    /// Each peak's density at every row over the largest one's, the sum of those ratios, and the
    /// logarithm of the largest.
    fn densities(
        &self,
        x: &[f64],
        periods: &[f64],
        offset: impl Fn(f64, f64, f64) -> f64 + Copy,
    ) -> [Vec<f64>; 3] {
        let d = periods.len();
        let n = x.len() / d;
        vectorized!(d, [1, 2, 3], {
            let (mut ratios, mut sums) = (vec![0.0; n * self.peaks.len()], vec![0.0; n]);
            let mut largest = vec![f64::NEG_INFINITY; n];
            for (peak, logs) in izip!(&self.peaks, ratios.chunks_exact_mut(n.max(1))) {
                for (log, largest, x) in izip!(logs, &mut largest, x.chunks_exact(d)) {
                    let squared = sum_over([x, &peak.center, periods], |[x, center, period]| {
                        let way = offset(x, center, period);
                        way * way
                    });
                    *log = peak.log_height - 0.5 * peak.precision * squared;
                    *largest = largest.max(*log);
                }
            }
            for ratios in ratios.chunks_exact_mut(n.max(1)) {
                for (ratio, sum, largest) in izip!(ratios, &mut sums, &largest) {
                    *ratio = exp(*ratio - largest);
                    *sum += *ratio;
                }
            }
            [ratios, sums, largest]
        })
    }
}

impl Objective for GaussianMixture {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.in_box(Quantity::Value, x, &vec![f64::INFINITY; d], out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.in_box(Quantity::Gradient, x, &vec![f64::INFINITY; d], out)
    }

    fn in_box(
        &self,
        quantity: Quantity,
        x: &[f64],
        periods: &[f64],
        out: &mut [f64],
    ) -> Result<(), CallbackError> {
        if has_circles(periods) {
            let around = |x, center, period| nearest_image(x, center, period) - center;
            self.evaluate(quantity, (x, periods), out, around);
        } else {
            self.evaluate(quantity, (x, periods), out, |x, center, _| x - center);
        }
        Ok(())
    }

    fn check(&self, d: usize) -> Result<()> {
        let own = self.peaks[0].center.len();
        require!(own == d, "the mixture's centers have {own} coordinates, but d = {d}");
        Ok(())
    }
}
