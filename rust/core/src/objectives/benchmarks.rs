//! The usual test functions, with exact gradients.

use std::f64::consts::{E, PI, TAU};

use itertools::izip;

use super::periodic::{ORIGIN, no_circles, shorter_way};
use crate::config::PerAxis;
use crate::error::{CallbackError, Result, require};
use crate::numerics::lanes::{sum_over, update};
use crate::numerics::math::{exp, sin_cos_turns};
use crate::numerics::rows::{row_sums, squared_norms};
use crate::numerics::simd::vectorized;
use crate::objective::{Objective, Quantity};

type Done = Result<(), CallbackError>;

#[inline(always)]
fn map_into(x: &[f64], out: &mut [f64], function: impl Fn(f64) -> f64) {
    vectorized!({
        for (out, &x) in izip!(out, x) {
            *out = function(x);
        }
    });
}

/// Writes Σ term(xₖ) for each row.
#[inline(always)]
fn sum_terms(x: &[f64], d: usize, out: &mut [f64], term: impl Fn(f64) -> f64) {
    let mut terms = vec![0.0; x.len()];
    map_into(x, &mut terms, term);
    row_sums(&terms, d, out, |term| term);
}

/// sin(2π·turns), for any finite argument.
#[inline(always)]
fn sine(turns: f64) -> f64 {
    sin_cos_turns(turns - turns.round_ties_even()).0
}

/// 1 - cos(2πx), without cancellation near the integers.
#[inline(always)]
fn versine(x: f64) -> f64 {
    let half = sine(0.5 * x);
    2.0 * half * half
}

/// Declares an objective that is a sum of one function of each coordinate. Last comes its rule
/// for periodic axes, with the argument of that.
macro_rules! separable {
    ($(#[$doc:meta])* $name:ident, |$x:ident| $term:expr, $slope:expr, $rule:ident($with:expr)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl Objective for $name {
            fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
                sum_terms(x, d, out, #[inline(always)] |$x| $term);
                Ok(())
            }

            fn gradients(&self, x: &[f64], _: usize, out: &mut [f64]) -> Done {
                map_into(x, out, #[inline(always)] |$x| $slope);
                Ok(())
            }

            fn in_box(&self, of: Quantity, x: &[f64], periods: &[f64], out: &mut [f64]) -> Done {
                $rule((self, $with), of, x, periods, out)
            }
        }
    };
}

/// U = 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flat;

impl Objective for Flat {
    fn values(&self, _: &[f64], _: usize, out: &mut [f64]) -> Done {
        out.fill(0.0);
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        self.values(x, d, out)
    }

    fn constant_curvatures(&self, d: usize) -> Option<Vec<f64>> {
        Some(vec![0.0; d])
    }
}

separable! {
    /// U = Σ (xₖ² - 1)².
    DoubleWell, |x| (x * x - 1.0) * (x * x - 1.0), 4.0 * x * (x * x - 1.0), shorter_way(ORIGIN)
}

separable! {
    /// U = Σ xₖ² + 10·(1 - cos 2πxₖ).
    Rastrigin, |x| x * x + 10.0 * versine(x), 2.0 * x + 20.0 * PI * sine(x), shorter_way(ORIGIN)
}

separable! {
    /// U = ½ Σ xₖ⁴ - 16xₖ² + 5xₖ.
    StyblinskiTang, |x| 0.5 * x * (x * (x * x - 16.0) + 5.0), x * (2.0 * x * x - 16.0) + 2.5,
    no_circles("StyblinskiTang")
}

/// U = ½ Σ curvatureₖ·(xₖ - centerₖ)².
#[derive(Clone, Debug)]
pub struct Quadratic {
    /// The minimum.
    pub center: PerAxis,
    /// The second derivative along each axis.
    pub curvature: PerAxis,
}

impl Default for Quadratic {
    fn default() -> Self {
        Self { center: PerAxis::All(0.0), curvature: PerAxis::All(1.0) }
    }
}

impl Quadratic {
    /// Writes function(curvature, x - center) for each coordinate.
    #[inline(always)]
    fn map(&self, x: &[f64], d: usize, out: &mut [f64], function: impl Fn(f64, f64) -> f64) {
        if let (&PerAxis::All(center), &PerAxis::All(curvature)) = (&self.center, &self.curvature) {
            return map_into(x, out, move |x| function(curvature, x - center));
        }
        let tile = |values: &PerAxis| values.expand(d).repeat(64usize.div_ceil(d));
        let (center, curvature) = (tile(&self.center), tile(&self.curvature));
        vectorized!({
            for (out, x) in izip!(out.chunks_mut(center.len()), x.chunks(center.len())) {
                for (out, x, center, &curvature) in izip!(out, x, &center, &curvature) {
                    *out = function(curvature, x - center);
                }
            }
        });
    }
}

impl Objective for Quadratic {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        let term = |curvature: f64, offset: f64| 0.5 * curvature * offset * offset;
        if let (&PerAxis::All(center), &PerAxis::All(curvature)) = (&self.center, &self.curvature) {
            row_sums(x, d, out, move |x| term(curvature, x - center));
        } else {
            let mut terms = vec![0.0; x.len()];
            self.map(x, d, &mut terms, term);
            row_sums(&terms, d, out, |term| term);
        }
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        self.map(x, d, out, |curvature, offset| curvature * offset);
        Ok(())
    }

    fn in_box(&self, quantity: Quantity, x: &[f64], periods: &[f64], out: &mut [f64]) -> Done {
        shorter_way((self, &self.center), quantity, x, periods, out)
    }

    fn constant_curvatures(&self, d: usize) -> Option<Vec<f64>> {
        Some(self.curvature.expand(d))
    }

    fn check(&self, d: usize) -> Result<()> {
        self.center.check("center", d)?;
        self.curvature.check("curvature", d)?;
        for (center, curvature) in izip!(self.center.expand(d), self.curvature.expand(d)) {
            require!(center.is_finite(), "center must be finite, got {center}");
            require!(
                curvature >= 0.0 && curvature.is_finite(),
                "curvature must be finite and at least 0, got {curvature}"
            );
        }
        Ok(())
    }
}

/// U = 20·(1 - exp(-0.2·√mean xₖ²)) + e - exp(mean cos 2πxₖ). The gradient at its tip is 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ackley;

// A function passed by name is called through a shim, which is not vectorized.
#[allow(clippy::redundant_closure)]
impl Ackley {
    /// For each row: the root mean square r, exp(-0.2r) and exp(mean cos - 1).
    fn parts(x: &[f64], d: usize) -> [Vec<f64>; 3] {
        let mut radius = squared_norms(x, d);
        let (mut cone, mut ripple) = (radius.clone(), radius.clone());
        sum_terms(
            x,
            d,
            &mut ripple,
            #[inline(always)]
            |x| versine(x),
        );
        let rows = izip!(&mut radius, &mut cone, &mut ripple);
        vectorized!({
            for (radius, cone, ripple) in rows {
                *radius = (*radius / d as f64).sqrt();
                (*cone, *ripple) = (exp(-0.2 * *radius), exp(-*ripple / d as f64));
            }
        });
        [radius, cone, ripple]
    }
}

#[allow(clippy::redundant_closure)]
impl Objective for Ackley {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        let [_, cone, ripple] = Self::parts(x, d);
        for (out, cone, ripple) in izip!(out, cone, ripple) {
            *out = 20.0 * (1.0 - cone) + E * (1.0 - ripple);
        }
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        let [radius, cone, ripple] = Self::parts(x, d);
        map_into(
            x,
            out,
            #[inline(always)]
            |x| sine(x),
        );
        let share = 1.0 / d as f64;
        vectorized!(d, {
            let rows = izip!(out.chunks_exact_mut(d), x.chunks_exact(d));
            for ((out, x), &radius, cone, ripple) in izip!(rows, &radius, &cone, &ripple) {
                let pull = if radius > 0.0 { 4.0 * share * cone / radius } else { 0.0 };
                update(out, [x], |sine, [x]| pull * x + TAU * E * share * ripple * sine);
            }
        });
        Ok(())
    }

    fn in_box(&self, quantity: Quantity, x: &[f64], periods: &[f64], out: &mut [f64]) -> Done {
        shorter_way((self, ORIGIN), quantity, x, periods, out)
    }
}

/// U = Σ 100·(xₖ₊₁ - xₖ²)² + (1 - xₖ)², for d of at least 2.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rosenbrock;

impl Objective for Rosenbrock {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        vectorized!(d, [2, 3], {
            for (out, x) in izip!(out, x.chunks_exact(d)) {
                *out = sum_over([&x[..d - 1], &x[1..]], |[x, next]| {
                    100.0 * (next - x * x) * (next - x * x) + (1.0 - x) * (1.0 - x)
                });
            }
        });
        Ok(())
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        vectorized!(d, [2, 3], {
            for (out, x) in izip!(out.chunks_exact_mut(d), x.chunks_exact(d)) {
                out[d - 1] = 0.0;
                for (out, x, next) in izip!(&mut *out, x, &x[1..]) {
                    *out = -400.0 * x * (next - x * x) - 2.0 * (1.0 - x);
                }
                for (out, before, x) in izip!(&mut out[1..], x, &x[1..]) {
                    *out += 200.0 * (x - before * before);
                }
            }
        });
        Ok(())
    }

    fn in_box(&self, quantity: Quantity, x: &[f64], periods: &[f64], out: &mut [f64]) -> Done {
        no_circles((self, "Rosenbrock"), quantity, x, periods, out)
    }

    fn check(&self, d: usize) -> Result<()> {
        require!(d >= 2, "Rosenbrock needs d of at least 2, got d = {d}");
        Ok(())
    }
}
