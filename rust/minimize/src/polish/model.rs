//! The polish's quadratic model: its directions, and the function's slopes along them.

use euclidean_gas_base::lanes::{add_scaled, dot};
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::directions::Directions;

/// A step that was taken, and the slopes before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Move {
    step: Vec<f64>,
    slopes: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub directions: Directions,
    pub slopes: Vec<f64>,
    last: Option<Move>,
}

impl Model {
    pub fn new(directions: Directions) -> Self {
        Self { slopes: vec![0.0; directions.len()], directions, last: None }
    }

    /// The number of directions.
    pub fn len(&self) -> usize {
        self.slopes.len()
    }

    /// Multiplies direction `k` by `factor`, and keeps what is measured along it in step.
    pub fn stretch(&mut self, k: usize, factor: f64) {
        self.directions.stretch(k, factor);
        self.slopes[k] *= factor;
        if let Some(Move { step, slopes }) = &mut self.last {
            step[k] /= factor;
            slopes[k] *= factor;
        }
    }

    pub fn stretch_all(&mut self, factor: f64) {
        (0..self.len()).for_each(|k| self.stretch(k, factor));
    }

    /// Notes that this step was taken. The slopes must still be those before it.
    pub fn note_step(&mut self, step: Vec<f64>) {
        self.last = Some(Move { step, slopes: self.slopes.clone() });
    }

    pub fn forget_step(&mut self) {
        self.last = None;
    }

    /// The last step, and how it changed the slopes.
    fn secant(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let Move { step, slopes } = self.last.as_ref()?;
        let change = izip!(&self.slopes, slopes).map(|(now, before)| now - before);
        Some((step.clone(), change.collect()))
    }

    /// The stretch of all directions that would give the last step a curvature of 1.
    pub fn suggested_stretch(&self) -> Option<f64> {
        let (step, change) = self.secant()?;
        Some((dot(&step, &change) / dot(&change, &change)).sqrt()).filter(|s| s.is_normal())
    }

    /// Adapts the directions to the last step.
    pub fn learn(&mut self) {
        let Some((step, change)) = self.secant() else { return };
        self.last = None;
        if let Some(v) = self.directions.learn(&step, &change) {
            let along_step = dot(&step, &self.slopes);
            add_scaled(&mut self.slopes, along_step, &v);
        }
    }
}
