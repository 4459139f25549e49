//! The ready-made objectives on periodic axes.
//!
//! A function that is even about its centre stays continuous if each coordinate is measured from
//! there the shorter way round. Any other would jump, and its force would drive the walkers round.

use itertools::izip;

use crate::config::PerAxis;
use crate::error::{CallbackError, Error};
use crate::numerics::simd::vectorized;
use crate::objective::{Objective, Quantity, in_space};

pub const ORIGIN: &PerAxis = &PerAxis::All(0.0);

/// Whether any axis is periodic.
pub fn has_circles(periods: &[f64]) -> bool {
    periods.iter().fold(false, |any, period| any | period.is_finite())
}

/// The image of `x` that is nearest to `center`. Within half a period, `x` keeps its bits.
#[inline(always)]
pub fn nearest_image(x: f64, center: f64, period: f64) -> f64 {
    let turns = ((x - center) / period).round_ties_even();
    if turns == 0.0 { x } else { x - turns * period }
}

/// [`Objective::in_box`] for a function that is even about `center` along each axis.
pub fn shorter_way(
    (objective, center): (&impl Objective, &PerAxis),
    quantity: Quantity,
    x: &[f64],
    periods: &[f64],
    out: &mut [f64],
) -> Result<(), CallbackError> {
    let d = periods.len();
    if !has_circles(periods) {
        return in_space(objective, quantity, x, d, out);
    }
    // Some rows at a time fill a few vectors.
    let rows = 64usize.div_ceil(d);
    let (center, periods) = (center.expand(d).repeat(rows), periods.repeat(rows));
    let mut images = x.to_vec();
    let tiles = images.chunks_mut(center.len());
    vectorized!(for tile in tiles {
        for (x, &center, &period) in izip!(tile, &center, &periods) {
            *x = nearest_image(*x, center, period);
        }
    });
    in_space(objective, quantity, &images, d, out)
}

/// [`Objective::in_box`] for a function that has no periodic form.
pub fn no_circles(
    (objective, name): (&impl Objective, &str),
    quantity: Quantity,
    x: &[f64],
    periods: &[f64],
    out: &mut [f64],
) -> Result<(), CallbackError> {
    let Some(axis) = periods.iter().position(|period| period.is_finite()) else {
        return in_space(objective, quantity, x, periods.len(), out);
    };
    Err(Box::new(Error::Invalid(format!(
        "{name} does not have the period {:?} of axis {axis}, and would jump at its seam; set \
         periodic to false, or give a function with that period",
        periods[axis]
    ))))
}
