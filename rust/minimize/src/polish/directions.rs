//! An inverse Hessian, kept as S·Sᵀ. The columns of S are the *directions*, and the curvature is
//! about 1 along each of them, however badly the problem is scaled.

use euclidean_gas_base::lanes::{add_scaled, dot, scale};
use euclidean_gas_base::simd::vectorized;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

/// A step teaches nothing if the slopes changed at nearly a right angle to it.
const LEAST_COSINE: f64 = 1e-8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Directions {
    d: usize,
    /// One direction after another.
    entries: Vec<f64>,
}

impl Directions {
    pub fn new(d: usize, entries: Vec<f64>) -> Self {
        Self { d, entries }
    }

    pub fn len(&self) -> usize {
        self.entries.len() / self.d
    }

    pub fn get(&self, k: usize) -> &[f64] {
        &self.entries[k * self.d..][..self.d]
    }

    /// Multiplies direction `k` by `factor`.
    pub fn stretch(&mut self, k: usize, factor: f64) {
        scale(&mut self.entries[k * self.d..][..self.d], factor);
    }

    /// Multiplies each coordinate of every direction by its factor.
    pub fn change_units(&mut self, factors: &[f64]) {
        izip!(&mut self.entries, factors.iter().cycle()).for_each(|(entry, f)| *entry *= f);
    }

    /// Turns directions `k` and `k + 1` in their plane, which leaves S·Sᵀ as it is.
    pub fn rotate(&mut self, k: usize, cos: f64, sin: f64) {
        let (first, second) = self.entries[k * self.d..].split_at_mut(self.d);
        for (a, b) in izip!(first, second) {
            (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
        }
    }

    /// The slope along each direction of a function with this gradient.
    pub fn slopes(&self, gradient: &[f64]) -> Vec<f64> {
        self.entries.chunks_exact(self.d).map(|direction| dot(direction, gradient)).collect()
    }

    /// The change of coordinates that a step along the directions stands for.
    pub fn displacement(&self, step: &[f64]) -> Vec<f64> {
        let mut displacement = vec![0.0; self.d];
        let sum = &mut displacement[..];
        vectorized!(for (direction, &weight) in izip!(self.entries.chunks_exact(self.d), step) {
            add_scaled(sum, weight, direction);
        });
        displacement
    }

    /// The BFGS update in product form: for a step p that changed the slopes by y, S becomes
    /// S·(I + p·vᵀ) with v = p/(|p|·√(p·y)) - y/(p·y). It returns v, unless it learned nothing.
    pub fn learn(&mut self, step: &[f64], change: &[f64]) -> Option<Vec<f64>> {
        let (curving, length) = (dot(step, change), dot(step, step).sqrt());
        (curving > LEAST_COSINE * length * dot(change, change).sqrt()).then(|| {
            let root = length * curving.sqrt();
            let v = izip!(step, change).map(|(p, y)| p / root - y / curving).collect_vec();
            let moved = self.displacement(step);
            let (directions, weights) = (self.entries.chunks_exact_mut(self.d), &v);
            vectorized!(for (direction, &weight) in izip!(directions, weights) {
                add_scaled(direction, weight, &moved);
            });
            v
        })
    }
}
