//! The quadratic program behind a constrained step: minimize g·p + |p|²/2 where r + A·p <= 0.
//!
//! Its dual is a non-negative least-squares problem in the multipliers λ, with p = -g - Aᵀ·λ. An
//! active set solves that: the most violated row enters, and rows leave when their λ reaches 0.

use euclidean_gas_base::lanes::{add_scaled, dot, scale};
use itertools::{Itertools, izip};

/// Lets dependent rows be active together.
const RIDGE: f64 = 1e-13;
/// A row holds within this share of the sizes that enter it.
const TOLERANCE: f64 = 1e-12;
/// Beyond this share, the rows are taken to contradict each other.
const CONTRADICTION: f64 = 1e-6;

pub struct Solution {
    pub step: Vec<f64>,
    pub multipliers: Vec<f64>,
}

/// A constraint, scaled to a normal of length 1.
struct Row {
    index: usize,
    normal: Vec<f64>,
    residual: f64,
    length: f64,
}

impl Row {
    fn violation(&self, step: &[f64]) -> f64 {
        self.residual + dot(&self.normal, step)
    }
}

/// The active rows with their multipliers, and the Cholesky factor of their Gram matrix.
#[derive(Default)]
struct ActiveSet<'a> {
    rows: Vec<&'a Row>,
    multipliers: Vec<f64>,
    factor: Vec<Vec<f64>>,
}

impl<'a> ActiveSet<'a> {
    fn solve_lower(&self, values: &mut [f64]) {
        for (k, row) in self.factor.iter().enumerate() {
            values[k] = (values[k] - dot(&row[..k], values)) / row[k];
        }
    }

    fn push(&mut self, row: &'a Row, multiplier: f64) {
        let mut products = self.rows.iter().map(|r| dot(&r.normal, &row.normal)).collect_vec();
        self.solve_lower(&mut products);
        products.push((1.0 + RIDGE - dot(&products, &products)).max(RIDGE).sqrt());
        self.factor.push(products);
        self.rows.push(row);
        self.multipliers.push(multiplier);
    }

    fn remove(&mut self, k: usize) {
        let later = izip!(self.rows.split_off(k), self.multipliers.split_off(k)).skip(1);
        self.factor.truncate(k);
        later.for_each(|(row, multiplier)| self.push(row, multiplier));
    }

    /// Moves the multipliers to where all active rows hold exactly, and drops those that reach 0.
    fn settle(&mut self, gradient: &[f64]) {
        loop {
            let mut target =
                self.rows.iter().map(|row| row.residual - dot(&row.normal, gradient)).collect_vec();
            self.solve_lower(&mut target);
            for (k, row) in self.factor.iter().enumerate().rev() {
                target[k] /= row[k];
                let solved = target[k];
                add_scaled(&mut target[..k], -solved, row);
            }
            let blocking = izip!(0.., &self.multipliers, &target)
                .filter(|&(_, _, &target)| target < 0.0)
                .map(|(k, now, target)| (k, now / (now - target)))
                .min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((k, share)) = blocking else {
                self.multipliers = target;
                return;
            };
            izip!(&mut self.multipliers, target).for_each(|(now, to)| *now += share * (to - *now));
            self.remove(k);
        }
    }

    fn step(&self, gradient: &[f64]) -> Vec<f64> {
        let mut step = gradient.to_vec();
        for (row, &multiplier) in izip!(&self.rows, &self.multipliers) {
            add_scaled(&mut step, multiplier, &row.normal);
        }
        scale(&mut step, -1.0);
        step
    }
}

/// `normals` holds the rows of A. Rows that no step can change are left out. There is no solution
/// if the others contradict each other.
pub fn solve(gradient: &[f64], normals: &[f64], residuals: &[f64]) -> Option<Solution> {
    let mut rows = Vec::new();
    for (index, (normal, residual)) in izip!(normals.chunks(gradient.len()), residuals).enumerate()
    {
        let length = dot(normal, normal).sqrt();
        if length.is_normal() && (residual / length).is_finite() {
            let normal = normal.iter().map(|entry| entry / length).collect();
            rows.push(Row { index, normal, residual: residual / length, length });
        }
    }
    let size = rows.iter().map(|row| row.residual).fold(dot(gradient, gradient).sqrt(), f64::max);
    let mut active = ActiveSet::default();
    let mut step = active.step(gradient);
    // Rounding could make the method cycle.
    for _ in 0..3 * rows.len() {
        let inactive = rows.iter().filter(|row| active.rows.iter().all(|r| r.index != row.index));
        let violations = inactive.map(|row| (row, row.violation(&step)));
        match violations.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((row, violation)) if violation > TOLERANCE * size => active.push(row, 0.0),
            _ => break,
        }
        active.settle(gradient);
        step = active.step(gradient);
    }
    let mut multipliers = vec![0.0; residuals.len()];
    for (row, multiplier) in izip!(&active.rows, &active.multipliers) {
        multipliers[row.index] = multiplier / row.length;
    }
    let consistent = rows.iter().all(|row| row.violation(&step) <= CONTRADICTION * size);
    consistent.then_some(Solution { step, multipliers })
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Generator;

    #[test]
    fn solutions_meet_the_optimality_conditions() {
        let mut rng = Generator::seed_from_u64(1);
        let mut draw = |n| (0..n).map(|_| rng.random_range(-1.0..1.0)).collect_vec();
        for _ in 0..200 {
            let (gradient, normals, inside) = (draw(4), draw(4 * 9), draw(4));
            let residuals = normals.chunks(4).map(|a| -dot(a, &inside) - 0.1).collect_vec();
            let Solution { step, multipliers } = solve(&gradient, &normals, &residuals).unwrap();
            let mut balance = izip!(&gradient, &step).map(|(g, p)| g + p).collect_vec();
            for (normal, residual, multiplier) in izip!(normals.chunks(4), residuals, multipliers) {
                let slack = residual + dot(normal, &step);
                assert!(slack < 1e-9 && multiplier >= 0.0 && (multiplier * slack).abs() < 1e-8);
                add_scaled(&mut balance, multiplier, normal);
            }
            assert!(dot(&balance, &balance) < 1e-18);
        }
    }

    #[test]
    fn contradicting_rows_have_no_solution() {
        assert!(solve(&[0.0], &[1.0, -1.0], &[1.0, 1.0]).is_none());
    }
}
