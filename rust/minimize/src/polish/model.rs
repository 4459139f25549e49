//! The polish's quadratic model, with the inverse Hessian of the Lagrangian kept as S·Sᵀ.
//!
//! Slopes and steps are counted along the columns of S, the *directions*. The curvature is about 1
//! along each of them, however badly the problem is scaled.

use euclidean_gas_base::lanes::{add_scaled, dot, scale};
use euclidean_gas_base::simd::vectorized;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::quadratic::{self, Solution};

/// The shares of the violations that a step tries to remove, until the linearized constraints
/// allow it within the box.
const REMOVED_SHARES: [f64; 6] = [1.0, 0.3, 0.1, 0.01, 0.001, 0.0];
/// A step teaches nothing if the slopes changed at nearly a right angle to it.
const LEAST_COSINE: f64 = 1e-8;

/// A step that was taken, and the Lagrangian's slopes before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Move {
    step: Vec<f64>,
    slopes: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    d: usize,
    /// One after another.
    directions: Vec<f64>,
    /// A row of slopes for the function, and then one for each residual.
    slopes: Vec<f64>,
    /// One for each residual.
    pub multipliers: Vec<f64>,
    last: Option<Move>,
}

impl Model {
    pub fn new(d: usize, directions: Vec<f64>, residuals: usize) -> Self {
        let slopes = vec![0.0; (1 + residuals) * directions.len() / d];
        Self { d, directions, slopes, multipliers: vec![0.0; residuals], last: None }
    }

    /// The number of directions.
    pub fn len(&self) -> usize {
        self.directions.len() / self.d
    }

    pub fn direction(&self, k: usize) -> &[f64] {
        &self.directions[k * self.d..][..self.d]
    }

    /// The function's slopes.
    pub fn gradient(&self) -> &[f64] {
        &self.slopes[..self.len()]
    }

    /// The residuals' slopes, row after row.
    pub fn normals(&self) -> &[f64] {
        &self.slopes[self.len()..]
    }

    /// Sets the slopes along direction `k`: the function's, and then the residuals'.
    pub fn set_slopes(&mut self, k: usize, slopes: &[f64]) {
        let len = self.len();
        izip!(self.slopes[k..].iter_mut().step_by(len), slopes).for_each(|(old, new)| *old = *new);
    }

    /// The Lagrangian's part in changes of the function and the residuals.
    pub fn lagrangian(&self, changes: &[f64]) -> f64 {
        changes[0] + dot(&self.multipliers, &changes[1..])
    }

    fn lagrangian_slopes(&self) -> Vec<f64> {
        let mut slopes = self.gradient().to_vec();
        for (normal, &multiplier) in izip!(self.normals().chunks(self.len()), &self.multipliers) {
            add_scaled(&mut slopes, multiplier, normal);
        }
        slopes
    }

    /// Multiplies direction `k` by `factor`, and keeps what is measured along it in step.
    pub fn stretch(&mut self, k: usize, factor: f64) {
        let (d, len) = (self.d, self.len());
        scale(&mut self.directions[k * d..][..d], factor);
        self.slopes[k..].iter_mut().step_by(len).for_each(|slope| *slope *= factor);
        if let Some(Move { step, slopes }) = &mut self.last {
            step[k] /= factor;
            slopes[k] *= factor;
        }
    }

    pub fn stretch_all(&mut self, factor: f64) {
        (0..self.len()).for_each(|k| self.stretch(k, factor));
    }

    /// The change of coordinates that a step stands for.
    pub fn displacement(&self, step: &[f64]) -> Vec<f64> {
        let mut displacement = vec![0.0; self.d];
        let sum = &mut displacement[..];
        vectorized!(
            for (direction, &weight) in izip!(self.directions.chunks_exact(self.d), step) {
                add_scaled(sum, weight, direction);
            }
        );
        displacement
    }

    /// Notes that this step was taken. The slopes must still be those before it.
    pub fn note_step(&mut self, step: Vec<f64>) {
        self.last = Some(Move { step, slopes: self.lagrangian_slopes() });
    }

    pub fn forget_step(&mut self) {
        self.last = None;
    }

    /// The last step, and how it changed the Lagrangian's slopes.
    fn secant(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let Move { step, slopes } = self.last.as_ref()?;
        let change = izip!(self.lagrangian_slopes(), slopes).map(|(now, before)| now - before);
        Some((step.clone(), change.collect()))
    }

    /// The stretch of all directions that would give the last step a curvature of 1.
    pub fn suggested_stretch(&self) -> Option<f64> {
        let (step, change) = self.secant()?;
        Some((dot(&step, &change) / dot(&change, &change)).sqrt()).filter(|s| s.is_normal())
    }

    /// The BFGS update in product form: for a step p that changed the slopes by y, S becomes
    /// S·(I + p·vᵀ) with v = p/(|p|·√(p·y)) - y/(p·y).
    pub fn learn(&mut self) {
        let Some((step, change)) = self.secant() else { return };
        self.last = None;
        let (curving, length) = (dot(&step, &change), dot(&step, &step).sqrt());
        if curving > LEAST_COSINE * length * dot(&change, &change).sqrt() {
            let root = length * curving.sqrt();
            let v = izip!(&step, change).map(|(p, y)| p / root - y / curving).collect_vec();
            let moved = self.displacement(&step);
            let (directions, weights) = (self.directions.chunks_exact_mut(self.d), &v);
            vectorized!(for (direction, &weight) in izip!(directions, weights) {
                add_scaled(direction, weight, &moved);
            });
            for slopes in self.slopes.chunks_exact_mut(step.len()) {
                add_scaled(slopes, dot(&step, slopes), &v);
            }
        }
    }

    /// The step to the model's minimum from a point with these residuals. It sets the multipliers.
    pub fn plan(&mut self, residuals: &[f64]) -> Option<Vec<f64>> {
        let solve = |share: f64| {
            let aims = residuals.iter().map(|&r| r.min(share * r)).collect_vec();
            quadratic::solve(self.gradient(), self.normals(), &aims)
        };
        let length = |solution: &Solution| {
            let displacement = self.displacement(&solution.step);
            dot(&displacement, &displacement).sqrt()
        };
        let mut solution = solve(0.0)?;
        if residuals.iter().any(|&residual| residual > 0.0) {
            let longest = (2.0 * length(&solution)).max(1.0);
            solution =
                REMOVED_SHARES.into_iter().filter_map(solve).find(|s| length(s) <= longest)?;
        }
        self.multipliers = solution.multipliers;
        Some(solution.step)
    }

    /// The residuals that the model expects after a step.
    pub fn predict(&self, residuals: &[f64], step: &[f64]) -> Vec<f64> {
        let normals = self.normals().chunks(self.len());
        izip!(residuals, normals).map(|(residual, normal)| residual + dot(normal, step)).collect()
    }

    /// The displacement along the shortest step that brings these residuals to 0 or below.
    pub fn projection(&self, residuals: &[f64]) -> Option<Vec<f64>> {
        let solution = quadratic::solve(&vec![0.0; self.len()], self.normals(), residuals)?;
        Some(self.displacement(&solution.step))
    }
}
