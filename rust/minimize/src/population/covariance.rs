//! The covariance of a Gaussian population.

use euclidean_gas_base::lanes::{add_scaled, dot, scale};
use euclidean_gas_base::simd::vectorized;
use itertools::izip;
use nalgebra::{Cholesky, DMatrix};
use serde::{Deserialize, Serialize};

use super::diagonal;

/// Keeps a covariance positive definite in floating point.
const RIDGE: f64 = 1e-14;
/// The trials for each coordinate between two factorizations, whose cost is cubic.
const TRIALS_PER_FACTORIZATION: usize = 2;

/// What a covariance can learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// The scale of each axis, which is quick.
    Diagonal,
    /// Any ellipsoid.
    Full,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Covariance {
    d: usize,
    pub shape: Shape,
    /// The diagonal, or the rows of the matrix, of which only the lower triangle is kept up.
    entries: Vec<f64>,
    /// The Cholesky factor: its diagonal, or its rows.
    factor: Vec<f64>,
    /// The vectors added since it was computed.
    pending: usize,
}

impl Covariance {
    pub fn identity(d: usize, shape: Shape) -> Self {
        let ones = vec![1.0; d];
        let entries = if shape == Shape::Full { diagonal(&ones) } else { ones };
        Self { d, shape, factor: entries.clone(), entries, pending: 0 }
    }

    pub fn variance(&self, k: usize) -> f64 {
        self.entries[if self.shape == Shape::Full { k * self.d + k } else { k }]
    }

    /// Turns rows of standard normals into draws with this covariance.
    pub fn correlate(&self, normals: &[f64], draws: &mut [f64]) {
        let d = self.d;
        vectorized!(for (z, y) in izip!(normals.chunks_exact(d), draws.chunks_exact_mut(d)) {
            if self.shape == Shape::Diagonal {
                izip!(y, z, &self.factor).for_each(|(y, z, deviation)| *y = deviation * z);
                continue;
            }
            for (k, (y, row)) in izip!(y, self.factor.chunks_exact(d)).enumerate() {
                *y = dot(&row[..=k], z);
            }
        });
    }

    /// Multiplies the covariance by `decay`, and adds the weighted outer product of each vector.
    /// False if it is then no longer positive definite.
    pub fn update(&mut self, decay: f64, terms: &[(f64, &[f64])]) -> bool {
        let (d, entries) = (self.d, &mut self.entries[..]);
        if self.shape == Shape::Diagonal {
            vectorized!({
                scale(entries, decay);
                for &(weight, y) in terms {
                    izip!(&mut *entries, y).for_each(|(entry, y)| *entry += weight * y * y);
                }
            });
            self.factor = self.entries.iter().map(|variance| variance.sqrt()).collect();
            return self.entries.iter().all(|&variance| variance > 0.0);
        }
        vectorized!(for (k, row) in entries.chunks_exact_mut(d).enumerate() {
            let row = &mut row[..=k];
            scale(row, decay);
            for &(weight, y) in terms {
                add_scaled(row, weight * y[k], y);
            }
        });
        self.pending += terms.len();
        self.pending < TRIALS_PER_FACTORIZATION * d || self.factorize()
    }

    fn factorize(&mut self) -> bool {
        let mut matrix = DMatrix::from_row_slice(self.d, self.d, &self.entries);
        (0..self.d).for_each(|k| matrix[(k, k)] *= 1.0 + RIDGE);
        let Some(cholesky) = Cholesky::new(matrix) else { return false };
        self.factor = cholesky.unpack().transpose().data.into();
        self.pending = 0;
        true
    }

    /// The columns of the Cholesky factor, one after another.
    pub fn columns(&self) -> Vec<f64> {
        match self.shape {
            Shape::Diagonal => diagonal(&self.factor),
            Shape::Full => DMatrix::from_row_slice(self.d, self.d, &self.factor).data.into(),
        }
    }
}
