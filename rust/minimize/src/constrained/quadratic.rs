//! The quadratic program behind a constrained step: minimize g·p + p·B·p/2 where r + A·p <= 0.
//!
//! This is the dual method of Goldfarb and Idnani. From the free minimum, the most violated row
//! enters the active set, and rows leave when their multipliers reach 0. The directions of B are
//! turned so that all but the first few keep the active rows as they are.

use euclidean_gas_base::lanes::{add_scaled, dot, max_abs, scale};
use itertools::{Itertools, izip};

use crate::polish::Directions;

/// A row holds within this share of the longest step that the method has passed through.
const ROUNDING: f64 = 1e-14;
/// Normals come from differences, so they count as dependent within this angle.
const DEPENDENT: f64 = 1e-7;
/// Rounding could make the method cycle, so it makes at most this many passes for each row.
const PASSES_PER_ROW: usize = 3;

pub enum Normal {
    /// Its largest entry is ±1.
    Dense(Vec<f64>),
    /// One entry, at this index and with this sign.
    Axis(usize, f64),
}

impl Normal {
    pub fn dot(&self, step: &[f64]) -> f64 {
        match self {
            Self::Dense(entries) => dot(entries, step),
            Self::Axis(k, sign) => sign * step[*k],
        }
    }
}

pub struct Row<'a> {
    pub normal: &'a Normal,
    pub residual: f64,
    /// The violation to put up with if the active rows leave no way to remove it.
    pub slack: f64,
}

pub struct Solution {
    pub step: Vec<f64>,
    pub multipliers: Vec<f64>,
}

pub enum Failure {
    /// No step meets all the rows with these indices.
    Contradiction(Vec<usize>),
    /// The method was interrupted, or came to no end.
    Unfinished,
}

struct Active {
    index: usize,
    multiplier: f64,
    /// The row's slopes along the directions up to its own. Those along later ones are 0.
    slopes: Vec<f64>,
}

struct Solver {
    directions: Directions,
    active: Vec<Active>,
    step: Vec<f64>,
}

/// The cosine and the sine of the turn that moves all of `pair` into its first entry.
fn turn(pair: &[f64]) -> (f64, f64) {
    let length = libm::hypot(pair[0], pair[1]);
    if length > 0.0 { (pair[0] / length, pair[1] / length) } else { (1.0, 0.0) }
}

fn rotate(pair: &mut [f64], (cos, sin): (f64, f64)) {
    (pair[0], pair[1]) = (cos * pair[0] + sin * pair[1], cos * pair[1] - sin * pair[0]);
}

impl Solver {
    fn slopes(&self, row: &Row) -> Vec<f64> {
        (0..self.directions.len()).map(|k| row.normal.dot(self.directions.get(k))).collect()
    }

    /// The squared slope that the active rows leave free, unless the row depends on them.
    fn freedom(&self, slopes: &[f64]) -> Option<f64> {
        let free = &slopes[self.active.len()..];
        Some(dot(free, free)).filter(|&free| free > DEPENDENT * DEPENDENT * dot(slopes, slopes))
    }

    /// The weights of the active rows in the part of a row that they span.
    fn weights(&self, slopes: &[f64]) -> Vec<f64> {
        let mut weights = slopes[..self.active.len()].to_vec();
        for (k, active) in self.active.iter().enumerate().rev() {
            weights[k] /= active.slopes[k];
            let solved = weights[k];
            add_scaled(&mut weights[..k], -solved, &active.slopes);
        }
        weights
    }

    fn push(&mut self, index: usize, multiplier: f64, mut slopes: Vec<f64>) {
        for k in (self.active.len()..slopes.len() - 1).rev() {
            if slopes[k + 1] != 0.0 {
                let (cos, sin) = turn(&slopes[k..]);
                rotate(&mut slopes[k..], (cos, sin));
                self.directions.rotate(k, cos, sin);
            }
        }
        slopes.truncate(self.active.len() + 1);
        self.active.push(Active { index, multiplier, slopes });
    }

    /// Drops an active row, and keeps the `slopes` of the entering one in step.
    fn remove(&mut self, position: usize, slopes: &mut [f64]) {
        self.active.remove(position);
        for k in position..self.active.len() {
            let (cos, sin) = turn(&self.active[k].slopes[k..]);
            for later in &mut self.active[k..] {
                rotate(&mut later.slopes[k..], (cos, sin));
            }
            self.active[k].slopes.truncate(k + 1);
            rotate(&mut slopes[k..], (cos, sin));
            self.directions.rotate(k, cos, sin);
        }
    }

    /// Raises a violated row's multiplier until the row holds.
    fn enter(&mut self, index: usize, row: &Row, mut slopes: Vec<f64>) -> Result<(), Failure> {
        let mut multiplier = 0.0;
        loop {
            let (weights, freedom) = (self.weights(&slopes), self.freedom(&slopes));
            let negligible = DEPENDENT * max_abs(&weights);
            let blocking = izip!(0.., &self.active, &weights)
                .filter(|&(_, _, &weight)| weight > negligible)
                .map(|(position, active, weight)| (position, active.multiplier / weight))
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let violation = row.residual + row.normal.dot(&self.step);
            let (leaving, rise) = match (blocking, freedom.map(|free| violation / free)) {
                (Some((_, partial)), Some(full)) if full <= partial => (None, full),
                (Some((position, partial)), _) => (Some(position), partial),
                (None, Some(full)) => (None, full),
                (None, None) => {
                    let opposed = izip!(&self.active, weights).filter(|(_, w)| *w < -negligible);
                    let indices = opposed.map(|(active, _)| active.index).chain([index]);
                    return Err(Failure::Contradiction(indices.collect()));
                }
            };
            if freedom.is_some() {
                let mut free = slopes.clone();
                free[..self.active.len()].fill(0.0);
                add_scaled(&mut self.step, -rise, &self.directions.displacement(&free));
            }
            for (active, weight) in izip!(&mut self.active, weights) {
                active.multiplier = (active.multiplier - rise * weight).max(0.0);
            }
            multiplier += rise;
            let Some(position) = leaving else {
                self.push(index, multiplier, slopes);
                return Ok(());
            };
            self.remove(position, &mut slopes);
        }
    }
}

/// `directions` are those of B. They must span the space.
pub fn solve(
    directions: &Directions,
    gradient: &[f64],
    rows: &[Row],
    interrupted: &dyn Fn() -> bool,
) -> Result<Solution, Failure> {
    let mut step = directions.displacement(&directions.slopes(gradient));
    scale(&mut step, -1.0);
    let mut solver = Solver { directions: directions.clone(), active: Vec::new(), step };
    let (mut forgiven, mut longest) = (vec![0.0; rows.len()], 0.0);
    for _ in 0..=PASSES_PER_ROW * rows.len() {
        let length = max_abs(&solver.step);
        if interrupted() || !length.is_finite() {
            break;
        }
        longest = length.max(longest);
        let violation = |row: &Row| row.residual + row.normal.dot(&solver.step);
        let mut excesses = izip!(rows, &forgiven).map(|(row, f)| violation(row) - f).collect_vec();
        solver.active.iter().for_each(|active| excesses[active.index] = 0.0);
        let worst = excesses.iter().position_max_by(|a, b| a.total_cmp(b));
        let Some(index) = worst.filter(|&index| excesses[index] > ROUNDING * longest) else {
            let mut multipliers = vec![0.0; rows.len()];
            solver.active.iter().for_each(|active| multipliers[active.index] = active.multiplier);
            return Ok(Solution { step: solver.step, multipliers });
        };
        let (row, slopes) = (&rows[index], solver.slopes(&rows[index]));
        let bearable = row.slack + DEPENDENT * length;
        if solver.freedom(&slopes).is_none() && violation(row) <= bearable {
            forgiven[index] = bearable;
        } else {
            solver.enter(index, row, slopes)?;
        }
    }
    Err(Failure::Unfinished)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Generator;
    use crate::population::diagonal;

    #[test]
    fn solutions_meet_the_optimality_conditions() {
        let mut rng = Generator::seed_from_u64(1);
        let mut draw = |n| (0..n).map(|_| rng.random_range(-1.0..1.0)).collect_vec();
        for _ in 0..200 {
            let (gradient, entries, inside) = (draw(4), draw(4 * 9), draw(4));
            let directions = Directions::new(4, draw(16));
            let normals = entries.chunks(4).map(|a| Normal::Dense(a.to_vec())).collect_vec();
            let row = |normal| Row { normal, residual: -normal.dot(&inside) - 0.1, slack: 0.0 };
            let rows = normals.iter().map(row).collect_vec();
            let Ok(Solution { mut step, multipliers }) =
                solve(&directions, &gradient, &rows, &|| false)
            else {
                panic!("the rows have a common point");
            };
            let mut balance = gradient.clone();
            for (row, normal, multiplier) in izip!(&rows, entries.chunks(4), multipliers) {
                let left = row.residual + dot(normal, &step);
                assert!(left < 1e-9 && multiplier >= 0.0 && (multiplier == 0.0 || left > -1e-9));
                add_scaled(&mut balance, multiplier, normal);
            }
            add_scaled(&mut step, 1.0, &directions.displacement(&directions.slopes(&balance)));
            assert!(max_abs(&step) < 1e-6);
        }
    }

    #[test]
    fn a_contradiction_names_its_rows_unless_it_is_within_their_slack() {
        let normals = [Normal::Axis(1, 1.0), Normal::Axis(0, 1.0), Normal::Axis(0, -1.0)];
        let with_slack = |slack| {
            let rows = normals.iter().map(|normal| Row { normal, residual: 1.0, slack });
            let directions = Directions::new(2, diagonal(&[1.0; 2]));
            solve(&directions, &[0.0; 2], &rows.collect_vec(), &|| false)
        };
        assert!(matches!(with_slack(1.9), Err(Failure::Contradiction(rows)) if rows == [2, 1]));
        assert!(with_slack(2.1).is_ok());
    }
}
