//! Haar-distributed orthogonal matrices, applied without being built.
//!
//! Vectors that span r directions are brought into the first r axes by Qᵀ, a product of r
//! reflections. A Haar matrix G is a product of d random reflections, of which only the first r
//! move those axes. R = G·Qᵀ is Haar too, because Q does not depend on G, and applying it to k
//! vectors costs O(d·k·r). The other reflections are drawn only if R itself is asked for.

use crate::config::MAX_DIMENSION;
use crate::numerics::lanes::{assign, dot, max_abs, scale, sum_over, update};
use crate::numerics::rows::row;
use crate::numerics::simd::vectorized;

/// Each axis's number. Entries are picked out with it in whole-row updates, because storing a
/// single entry would stall the vector loads that follow.
static AXES: [f64; MAX_DIMENSION] = {
    let (mut axes, mut k) = ([0.0; MAX_DIMENSION], 0);
    while k < MAX_DIMENSION {
        axes[k] = k as f64;
        k += 1;
    }
    axes
};

/// The orthogonal map that takes one axis to a given direction and fixes the axes before it:
/// a change of that axis's sign, if needed, and then a Householder reflection.
#[derive(Clone, Copy)]
pub struct Turn {
    axis: usize,
    sign: f64,
    /// -2/|normal|², or 0 if there was no direction.
    factor: f64,
}

impl Turn {
    /// Replaces `direction`, whose entries before `axis` are ignored, by the mirror's normal.
    #[inline(always)]
    fn new(axis: usize, direction: &mut [f64]) -> Self {
        update(direction, [&AXES], |entry, [k]| if k < axis as f64 { 0.0 } else { entry });
        let mut squared = dot(direction, direction);
        if !(1e-100..1e100).contains(&squared) {
            let size = max_abs(direction);
            if size == 0.0 {
                return Self { axis, sign: 1.0, factor: 0.0 };
            }
            direction.iter_mut().for_each(|entry| *entry /= size);
            squared = dot(direction, direction);
        }
        // Of the two mirrors that would do, this one involves no cancellation.
        let length = squared.sqrt().copysign(direction[axis]);
        let pivot = direction[axis] + length;
        update(direction, [&AXES], |entry, [k]| if k == axis as f64 { pivot } else { entry });
        Self { axis, sign: -1f64.copysign(length), factor: -1.0 / (length * pivot) }
    }

    #[inline(always)]
    fn apply(self, normal: &[f64], y: &mut [f64]) {
        let (normal, axes, y) = self.reach(normal, y);
        let along =
            self.factor * sum_over([normal, y, axes], |[normal, y, k]| normal * self.flip(y, k));
        update(y, [normal, axes], |y, [normal, k]| self.flip(y, k) + along * normal);
    }

    #[inline(always)]
    fn undo(self, normal: &[f64], y: &mut [f64]) {
        let (normal, axes, y) = self.reach(normal, y);
        let along = self.factor * dot(normal, y);
        update(y, [normal, axes], |y, [normal, k]| self.flip(y + along * normal, k));
    }

    #[inline(always)]
    fn flip(self, entry: f64, axis: f64) -> f64 {
        if axis == self.axis as f64 { self.sign * entry } else { entry }
    }

    /// The part of a long row that the turn can change, in whole vectors.
    #[inline(always)]
    fn reach<'a>(
        self,
        normal: &'a [f64],
        y: &'a mut [f64],
    ) -> (&'a [f64], &'a [f64], &'a mut [f64]) {
        let skip = if y.len() > 32 { self.axis & !7 } else { 0 };
        (&normal[skip..], &AXES[skip..], &mut y[skip..])
    }

    fn determinant(self) -> f64 {
        if self.factor == 0.0 { 1.0 } else { -self.sign }
    }
}

/// Applies Qᵀ to `vectors`, which leaves vector j in the first j + 1 axes. Each of Q's turns is
/// shown to `keep` with its normal.
#[inline(always)]
fn align(vectors: &mut [f64], rank: usize, normal: &mut [f64], mut keep: impl FnMut(Turn, &[f64])) {
    let d = normal.len();
    for axis in 0..rank {
        assign(normal, row(vectors, d, axis));
        let turn = Turn::new(axis, normal);
        for vector in vectors[axis * d..].chunks_exact_mut(d) {
            turn.undo(normal, vector);
        }
        keep(turn, normal);
    }
}

/// Applies G's first `rank` turns to `vectors`. Row j of `gaussians` gives turn j, and is used up.
#[inline(always)]
fn scatter(vectors: &mut [f64], d: usize, rank: usize, aligned: bool, gaussians: &mut [f64]) {
    for axis in (0..rank).rev() {
        let normal = &mut gaussians[axis * d.next_multiple_of(2)..][..d];
        let turn = Turn::new(axis, normal);
        for vector in vectors[if aligned { axis * d } else { 0 }..].chunks_exact_mut(d) {
            turn.apply(normal, vector);
        }
    }
}

/// Applies one Haar matrix to `vectors`, whose first `rank` span them all, or all `d` directions.
/// `gaussians` holds `rank` rows of normals, padded to an even length; `scratch` has length `d`.
#[inline(always)]
pub fn rotate(vectors: &mut [f64], rank: usize, gaussians: &mut [f64], scratch: &mut [f64]) {
    let d = scratch.len();
    if rank < d {
        align(vectors, rank, scratch, |_, _| {});
    }
    scatter(vectors, d, rank, rank < d, gaussians);
}

/// [`rotate`] for a single vector of at least two entries, in closed form: it keeps its length and
/// takes the Gaussian's direction.
#[inline(always)]
pub fn rotate_one(vector: &mut [f64], gaussian: &[f64]) {
    let (mut squared, mut size) = (dot(vector, vector), 1.0);
    if !(1e-200..1e200).contains(&squared) {
        size = max_abs(vector).max(f64::MIN_POSITIVE);
        scale(vector, 1.0 / size);
        squared = dot(vector, vector);
    }
    let stretch = size * (squared / dot(gaussian, gaussian)).sqrt();
    update(vector, [gaussian], |_, [gaussian]| stretch * gaussian);
}

/// The row-major matrix that [`rotate`] applies, from all `d` rows of normals. With `proper`, its
/// last turn is chosen to make the determinant +1, which gives the uniform law on SO(d).
pub fn matrix(
    vectors: &mut [f64],
    d: usize,
    rank: usize,
    gaussians: &mut [f64],
    proper: bool,
) -> Vec<f64> {
    vectorized!({
        let mut turns = Vec::new();
        if rank < d {
            align(vectors, rank, &mut vec![0.0; d], |turn, normal| {
                turns.push((turn, normal.to_vec()))
            });
        }
        if proper {
            let diagonal = |axis: usize| axis * d.next_multiple_of(2) + axis;
            let of_q: f64 = turns.iter().map(|(turn, _)| turn.determinant()).product();
            let of_g: f64 = (0..d).map(|axis| 1f64.copysign(gaussians[diagonal(axis)])).product();
            gaussians[diagonal(d - 1)] *= of_q * of_g;
        }
        let mut columns = vec![0.0; d * d];
        columns.iter_mut().step_by(d + 1).for_each(|entry| *entry = 1.0);
        scatter(&mut columns, d, d, true, gaussians);
        // A row of G·Qᵀ is Q times that row of G.
        let mut matrix: Vec<_> = (0..d * d).map(|k| columns[k % d * d + k / d]).collect();
        for row in matrix.chunks_exact_mut(d) {
            for (turn, normal) in turns.iter().rev() {
                turn.apply(normal, row);
            }
        }
        matrix
    })
}

#[cfg(test)]
mod tests {
    use itertools::izip;
    use nalgebra::DMatrix;
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::random::{Role, Stream};

    /// The two-sample Kolmogorov–Smirnov statistic of equal samples, scaled to its limit law.
    fn distance(a: &[f64], b: &[f64]) -> f64 {
        let mut steps: Vec<_> =
            a.iter().map(|&x| (x, 1)).chain(b.iter().map(|&x| (x, -1))).collect();
        steps.sort_by(|p, q| p.0.total_cmp(&q.0));
        let heights = steps.iter().scan(0i32, |height, step| {
            *height += step.1;
            Some(height.abs())
        });
        f64::from(heights.max().unwrap()) / (2.0 * a.len() as f64).sqrt()
    }

    #[test]
    fn traces_agree_with_the_qr_of_a_gaussian_matrix() {
        let stream = Stream::new(5, 1, Role::Rotation);
        let rng = &mut stream.generator(0);
        for (d, rank) in [(2, 1), (3, 2), (5, 2), (4, 4)] {
            let vectors: Vec<f64> = (0..d * rank).map(|_| rng.sample(StandardNormal)).collect();
            let (mut fast, mut reference, mut unsigned) = (vec![], vec![], vec![]);
            for sample in 0..4000 {
                let gaussians =
                    &mut stream.keyed_normals((0..d).map(|j| (sample * d + j) as u64), d);
                fast.push(
                    matrix(&mut vectors.clone(), d, rank, gaussians, false)
                        .iter()
                        .step_by(d + 1)
                        .sum::<f64>(),
                );
                let (q, r) =
                    DMatrix::<f64>::from_fn(d, d, |_, _| rng.sample(StandardNormal)).qr().unpack();
                reference.push((0..d).map(|k| q[(k, k)] * r[(k, k)].signum()).sum::<f64>());
                unsigned.push(q.trace() - q[(0, 0)] + q[(0, 0)].abs());
            }
            // Reflections of the plane all have trace 0. Such ties are spread evenly.
            let jiggle = |traces: &[f64]| {
                Vec::from_iter(izip!(traces, 0..).map(|(t, k)| t + 1e-12 * f64::from(k)))
            };
            assert!(distance(&jiggle(&fast), &jiggle(&reference)) < 1.95, "d = {d}");
            assert!(distance(&jiggle(&fast), &jiggle(&unsigned)) > 1.95, "d = {d}");
        }
    }
}
