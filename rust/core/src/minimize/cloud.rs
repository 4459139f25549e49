//! The place and shape of a population, from which its jitter takes its own.

use itertools::izip;
use nalgebra::{Cholesky, DMatrix};
use serde::{Deserialize, Serialize};

use crate::numerics::lanes::{add_scaled, dot};
use crate::numerics::rows::row;
use crate::numerics::simd::vectorized;

/// Keeps a covariance positive definite in floating point.
const RIDGE: f64 = 1e-14;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cloud {
    pub centre: Vec<f64>,
    /// How the centre moved in the last step.
    pub drift: Vec<f64>,
    /// A running average of the walkers' covariance: its lower triangle, column by column.
    covariance: Vec<f64>,
    /// The covariance's Cholesky factor, column by column.
    pub factor: Vec<f64>,
}

/// `size` times the identity.
pub fn diagonal(d: usize, size: f64) -> Vec<f64> {
    DMatrix::from_diagonal_element(d, d, size).data.into()
}

impl Cloud {
    pub fn round(centre: Vec<f64>, deviation: f64) -> Self {
        let d = centre.len();
        let (covariance, factor) = (diagonal(d, deviation * deviation), diagonal(d, deviation));
        Self { centre, drift: vec![0.0; d], covariance, factor }
    }

    /// Moves the centre to the walkers' weighted mean, and the covariance by `rate` toward theirs.
    pub fn follow(&mut self, x: &[f64], weights: &[f64], rate: f64) {
        let (d, n, total) = (self.centre.len(), weights.len(), weights.iter().sum::<f64>());
        let Self { centre, drift, covariance, .. } = self;
        let mut deviations = vec![0.0; d * n];
        vectorized!({
            drift.fill(0.0);
            for (x, weight) in izip!(x.chunks_exact(d), weights) {
                let share = weight / total;
                izip!(&mut *drift, x, &*centre).for_each(|(sum, x, c)| *sum += share * (x - c));
            }
            add_scaled(centre, 1.0, drift);
            for (i, (x, weight)) in izip!(x.chunks_exact(d), weights).enumerate() {
                let root = (rate * weight / total).sqrt();
                for (k, (x, centre)) in izip!(x, &*centre).enumerate() {
                    deviations[k * n + i] = root * (x - centre);
                }
            }
            for a in 0..d {
                for b in a..d {
                    let entry = &mut covariance[a * d + b];
                    *entry *= 1.0 - rate;
                    *entry += dot(row(&deviations, n, a), row(&deviations, n, b));
                }
            }
        });
        let mut matrix = DMatrix::from_column_slice(d, d, &self.covariance);
        (0..d).for_each(|k| matrix[(k, k)] *= 1.0 + RIDGE);
        if let Some(cholesky) = Cholesky::new(matrix) {
            self.factor = cholesky.unpack().data.into();
        }
    }

    /// The largest standard deviation along an axis.
    pub fn size(&self) -> f64 {
        let variances = self.covariance.iter().step_by(self.centre.len() + 1);
        variances.fold(0.0, |largest, &variance| variance.max(largest)).sqrt()
    }

    /// Adds to `out` a draw with `scale`² times the covariance, given standard normals.
    #[inline(always)]
    pub fn add_noise(&self, scale: f64, normals: &[f64], out: &mut [f64]) {
        for (column, normal) in izip!(self.factor.chunks_exact(out.len()), normals) {
            add_scaled(out, scale * normal, column);
        }
    }
}
