//! Valid regions: the interface, and the ready-made ones.

use itertools::izip;

use crate::config::{GasConfig, PerAxis};
use crate::error::{CallbackError, Result, require};
use crate::numerics::lanes::{LANES, squared_distance, sum_over};
use crate::numerics::simd::vectorized;

/// A set outside which a walker dies, as it does outside the box.
pub trait Region: Send + Sync {
    /// Writes whether each row of `x` is in the set. `periods` has an entry for each axis, which is
    /// infinite unless the axis is periodic.
    fn contains(&self, x: &[f64], periods: &[f64], out: &mut [bool]) -> Result<(), CallbackError>;

    /// Whether any thread may call it on any rows. Otherwise the thread that steps the swarm calls
    /// it on all N, and a row that is dead or outside the box holds a copy of one that is not.
    fn is_local(&self) -> bool {
        true
    }

    /// Refuses a dimension in which the set is not defined.
    fn check(&self, _d: usize) -> Result<()> {
        Ok(())
    }

    /// The set as a ball, if it is one. The laws of death then have closed forms.
    fn as_ball(&self) -> Option<&Ball> {
        None
    }
}

/// The closed ball |x - center| ≤ radius. On a periodic axis the shorter way round counts.
#[derive(Clone, Debug)]
pub struct Ball {
    pub(crate) center: PerAxis,
    pub(crate) radius: f64,
}

impl Ball {
    /// Refuses a centre that is not finite, and a radius that is not positive.
    pub fn new(center: PerAxis, radius: f64) -> Result<Self> {
        require!(center.expand(1).iter().all(|x| x.is_finite()), "center must be finite");
        require!(
            radius > 0.0 && radius.is_finite(),
            "radius must be positive and finite, got {radius:?}"
        );
        Ok(Self { center, radius })
    }

    /// Whether it lies inside the box, and no axis is periodic.
    pub(crate) fn is_inside(&self, config: &GasConfig) -> bool {
        (0..config.d).all(|axis| {
            let center = self.center.on(axis);
            !config.periodic.on(axis)
                && config.low.on(axis) <= center - self.radius
                && center + self.radius <= config.high.on(axis)
        })
    }
}

impl Region for Ball {
    fn contains(&self, x: &[f64], periods: &[f64], out: &mut [bool]) -> Result<(), CallbackError> {
        let (d, limit) = (periods.len(), self.radius * self.radius);
        let mut center = self.center.expand(d);
        if periods.iter().all(|period| period.is_infinite()) {
            vectorized!(d, {
                for (out, point) in izip!(out, x.chunks_exact(d)) {
                    *out = squared_distance(point, &center[..d]) <= limit;
                }
            });
            return Ok(());
        }
        // Within half a period of one row, the centre is within one and a half of them all.
        for (center, first, period) in izip!(&mut center, x, periods) {
            if period.is_finite() {
                *center += period * ((first - *center) / period).round();
            }
        }
        vectorized!(d, {
            for (out, point) in izip!(out, x.chunks_exact(d)) {
                let squared = sum_over([point, &center, periods], |[x, center, period]| {
                    let direct = (x - center).abs();
                    let around = (direct - period).abs();
                    let gap = if around < direct { around } else { direct };
                    gap * gap
                });
                *out = squared <= limit;
            }
        });
        Ok(())
    }

    fn check(&self, d: usize) -> Result<()> {
        self.center.check("the ball's center", d)
    }

    fn as_ball(&self) -> Option<&Ball> {
        Some(self)
    }
}

/// The points with a·x ≤ b for each of some pairs (a, b).
#[derive(Clone, Debug)]
pub struct Polytope {
    d: usize,
    /// For each vector's worth of faces: their coefficients on each axis, and then their bounds.
    faces: Vec<[f64; LANES]>,
}

impl Polytope {
    /// From the rows `a` and the bounds `b`.
    pub fn new(a: &[Vec<f64>], b: &[f64]) -> Result<Self> {
        let d = a.first().map_or(0, Vec::len);
        require!(
            d > 0 && a.iter().all(|row| row.len() == d) && a.len() == b.len(),
            "a must have a row of d numbers for each of the {} entries of b, and at least one",
            b.len()
        );
        require!(a.iter().flatten().chain(b).all(|x| x.is_finite()), "a and b must be finite");
        let mut faces = vec![[0.0; LANES]; a.len().div_ceil(LANES) * (d + 1)];
        for (face, (row, bound)) in izip!(a, b).enumerate() {
            for (k, &number) in row.iter().chain([bound]).enumerate() {
                faces[face / LANES * (d + 1) + k][face % LANES] = number;
            }
        }
        Ok(Self { d, faces })
    }
}

impl Region for Polytope {
    fn contains(&self, x: &[f64], _: &[f64], out: &mut [bool]) -> Result<(), CallbackError> {
        let d = self.d;
        out.fill(true);
        vectorized!(d, {
            for faces in self.faces.chunks_exact(d + 1) {
                for (out, point) in izip!(&mut *out, x.chunks_exact(d)) {
                    let mut sums = [0.0; LANES];
                    for (&x, coefficients) in izip!(point, faces) {
                        for lane in 0..LANES {
                            sums[lane] += x * coefficients[lane];
                        }
                    }
                    let within = izip!(sums, faces[d]).map(|(sum, bound)| sum <= bound);
                    *out &= within.fold(true, |all, one| all & one);
                    // This loop is vector code already. Vectorized again, it would gather.
                    std::hint::black_box(());
                }
            }
        });
        Ok(())
    }

    fn check(&self, d: usize) -> Result<()> {
        require!(d == self.d, "the polytope's a has {} columns, but d = {d}", self.d);
        Ok(())
    }
}
