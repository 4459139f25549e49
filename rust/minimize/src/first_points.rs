//! The points that are evaluated before the runs start: the caller's own, some that go down the
//! decades toward tiny bounds, and a survey that finds the scales of the constraints.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Generator;
use super::space::Space;
use super::view::{View, toward_guard};

/// The survey has up to this many pairs of points, and at most one for so many evaluations.
const SURVEY_PAIRS: u64 = 8;
const EVALUATIONS_PER_PAIR: u64 = 40;
/// This many points lead toward tiny bounds, if there are so many evaluations.
const DECADE_POINTS: u32 = 5;
const EVALUATIONS_FOR_DECADES: u64 = 30;

#[derive(Default, Serialize, Deserialize)]
pub struct FirstPoints {
    /// Row after row.
    pub points: Vec<f64>,
    /// The rows of `init`, and the first of the survey, which comes last.
    pub init: Range<usize>,
    pub survey_start: usize,
    /// The rows that have been handed out, and the outcomes of those that were told.
    issued: usize,
    pub outcomes: Vec<f64>,
}

impl FirstPoints {
    /// Each may be empty, and holds rows of `d` numbers.
    pub fn new(x0: &[f64], init: &[f64], decades: &[f64], survey: &[f64], d: usize) -> Self {
        let points = [x0, init, decades, survey].concat();
        Self {
            init: x0.len() / d..(x0.len() + init.len()) / d,
            survey_start: (points.len() - survey.len()) / d,
            points,
            ..Self::default()
        }
    }

    /// Appends up to `room` of the points, and returns their number.
    pub fn issue(&mut self, room: usize, d: usize, points: &mut Vec<f64>) -> usize {
        let count = (self.points.len() / d - self.issued).min(room);
        points.extend_from_slice(&self.points[self.issued * d..][..count * d]);
        self.issued += count;
        count
    }
}

/// Points at the centre of the box, but ever nearer to the bounds that may be only guards.
pub fn toward_tiny_bounds(space: &Space, evaluations: u64) -> Vec<f64> {
    let (chart, mut points) = (space.chart(View::First(None)), Vec::new());
    let has_guard = chart.axes.iter().any(|axis| toward_guard(axis.variable, 0.0).is_some());
    if !has_guard || evaluations < EVALUATIONS_FOR_DECADES {
        return points;
    }
    let mut point = chart.point(&vec![0.0; chart.d()]);
    for k in 0..DECADE_POINTS {
        for axis in &chart.axes {
            if let Some(x) = toward_guard(axis.variable, f64::from(k) / f64::from(DECADE_POINTS)) {
                point[axis.variable.index] = x;
            }
        }
        points.extend_from_slice(&point);
    }
    points
}

/// Pairs of points all over the box. The two of a pair have the same integers.
pub fn survey(space: &Space, evaluations: u64, rng: &mut Generator) -> Vec<f64> {
    let (chart, mut points) = (space.chart(View::First(None)), Vec::new());
    for _ in 0..SURVEY_PAIRS.min(evaluations / EVALUATIONS_PER_PAIR) {
        let mut coordinates: Vec<_> = (0..chart.d()).map(|_| rng.random_range(-1.0..1.0)).collect();
        chart.push_point(&coordinates, &mut points);
        for k in (0..chart.d()).filter(|&k| !chart.axes[k].variable.integer) {
            coordinates[k] = rng.random_range(-1.0..1.0);
        }
        chart.push_point(&coordinates, &mut points);
    }
    points
}
