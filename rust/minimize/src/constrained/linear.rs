//! The constraints and the bounds around a point, to first order.

use euclidean_gas_base::lanes::{dot, max_abs};
use itertools::{Itertools, izip};

use super::frame::Frame;
use super::quadratic::{self, Failure, Normal, Row, Solution};
use crate::polish::Directions;
use crate::population::diagonal;

/// Dependent rows may disagree by this share of what the variables' tolerances would change.
const DISAGREEMENT: f64 = 0.1;

/// One side of a constraint that a step can change, divided by its largest slope.
struct Side {
    index: usize,
    normal: Normal,
    largest_slope: f64,
    slack: f64,
}

pub struct Linearization<'a> {
    sides: Vec<Side>,
    /// The bounds' normals and residuals.
    walls: Vec<(Normal, f64)>,
    count: usize,
    interrupted: &'a dyn Fn() -> bool,
}

/// A step that meets the linear constraints.
pub struct Step {
    pub step: Vec<f64>,
    /// One for each residual.
    pub multipliers: Vec<f64>,
    /// The sum of the bounds' normals, each times its multiplier.
    pub wall_force: Vec<f64>,
}

impl<'a> Linearization<'a> {
    /// `normals` has a row of slopes for each residual.
    pub fn new(
        frame: &Frame,
        x: &[f64],
        normals: &[f64],
        interrupted: &'a dyn Fn() -> bool,
    ) -> Self {
        let tolerances =
            frame.reals.iter().map(|real| real.tolerance(x) / real.width).collect_vec();
        let mut sides = Vec::new();
        for (index, slopes) in normals.chunks_exact(frame.len()).enumerate() {
            let largest_slope = max_abs(slopes);
            if largest_slope.is_normal() {
                let entries = slopes.iter().map(|slope| slope / largest_slope).collect_vec();
                let slack = DISAGREEMENT * total_change(&entries, &tolerances);
                sides.push(Side { index, normal: Normal::Dense(entries), largest_slope, slack });
            }
        }
        let mut walls = Vec::new();
        for (k, real) in frame.reals.iter().enumerate() {
            for (bound, sign) in izip!(real.bounds, [-1.0, 1.0]) {
                walls.push((Normal::Axis(k, sign), sign * (x[real.place] - bound) / real.width));
            }
        }
        Self { sides, walls, count: normals.len() / frame.len(), interrupted }
    }

    /// The step to the minimum of a quadratic that brings `residuals` to 0 or below. Those for
    /// which `strict` holds get no slack. A contradiction names residuals.
    pub fn minimize(
        &self,
        directions: &Directions,
        gradient: &[f64],
        residuals: &[f64],
        strict: impl Fn(usize) -> bool,
    ) -> Result<Step, Failure> {
        let sides = self.sides.iter().map(|side| Row {
            normal: &side.normal,
            residual: residuals[side.index] / side.largest_slope,
            slack: if strict(side.index) { 0.0 } else { side.slack },
        });
        let walls = self.walls.iter().map(|(normal, r)| Row { normal, residual: *r, slack: 0.0 });
        let rows = sides.chain(walls).collect_vec();
        match quadratic::solve(directions, gradient, &rows, self.interrupted) {
            Ok(solution) => Ok(self.read(solution)),
            Err(Failure::Contradiction(rows)) => {
                let sides = rows.into_iter().filter_map(|row| self.sides.get(row));
                Err(Failure::Contradiction(sides.map(|side| side.index).collect()))
            }
            Err(failure) => Err(failure),
        }
    }

    /// The shortest step that brings `residuals` to 0 or below.
    pub fn project(
        &self,
        residuals: &[f64],
        strict: impl Fn(usize) -> bool,
    ) -> Result<Vec<f64>, Failure> {
        let n = self.walls.len() / 2;
        let directions = Directions::new(n, diagonal(&vec![1.0; n]));
        Ok(self.minimize(&directions, &vec![0.0; n], residuals, strict)?.step)
    }

    fn read(&self, solution: Solution) -> Step {
        let (of_sides, of_walls) = solution.multipliers.split_at(self.sides.len());
        let mut multipliers = vec![0.0; self.count];
        for (side, multiplier) in izip!(&self.sides, of_sides) {
            multipliers[side.index] = multiplier / side.largest_slope;
        }
        let wall_force = of_walls.iter().tuples().map(|(low, high)| high - low).collect();
        Step { step: solution.step, multipliers, wall_force }
    }
}

/// The most that changes of these sizes can move a function with these slopes.
pub fn total_change(slopes: &[f64], changes: &[f64]) -> f64 {
    izip!(slopes, changes).map(|(slope, change)| slope.abs() * change).sum()
}

/// The residuals that their `normals` predict after a step.
pub fn predict(normals: &[f64], residuals: &[f64], step: &[f64]) -> Vec<f64> {
    izip!(residuals, normals.chunks_exact(step.len())).map(|(r, a)| r + dot(a, step)).collect()
}
