//! Companion maps: their number, their order and their exact probabilities.

use itertools::izip;

use crate::config::{GasConfig, Pairing};
use crate::error::{Error, Result};
use crate::numerics::lanes::{scale, sum_over};
use crate::numerics::math::Kernel;
use crate::numerics::simd::vectorized;
use crate::stages::companions::Pool;
use crate::threads::Interrupt;

/// The points that `own` may draw, with their probabilities. With no other, it gets itself.
pub fn draw_law(pool: &Pool, width: f64, own: u32) -> Vec<(u32, f64)> {
    let mut chances = pool.weights(Kernel::new(width), own, pool.others(own));
    let total = sum_over([&chances], |[weight]| weight);
    scale(&mut chances, 1.0 / total);
    if chances.is_empty() { vec![(own, 1.0)] } else { izip!(pool.others(own), chances).collect() }
}

/// The logarithm of a map's probability: a sum over the rows' choices, each given those before it.
pub fn log_probability(
    config: &GasConfig,
    pool: &Pool,
    alive: &[u32],
    companion: &[i64],
    interrupt: Interrupt,
) -> Result<f64> {
    let kernel = Kernel::new(config.companion_width);
    let (mut free, mut logarithm) = (alive.to_vec(), 0.0);
    for &own in alive {
        interrupt().map_err(Error::Callback)?;
        if free.len() < 2 || free.binary_search(&own).is_err() {
            continue;
        }
        let chosen = companion[own as usize] as u32;
        let others = free.iter().copied().filter(|&j| j != own);
        let excesses = &pool.excesses(own, others.clone())[..];
        let total = vectorized!(sum_over([excesses], |[excess]| kernel.weight(excess)));
        let cost = izip!(others, excesses).find(|&(j, _)| j == chosen);
        logarithm -= cost.map_or(f64::INFINITY, |(_, &excess)| kernel.cost(excess));
        logarithm -= libm::log(total);
        if config.pairing == Pairing::Greedy {
            free.retain(|&j| j != own && j != chosen);
        }
    }
    Ok(logarithm)
}

/// The number of maps on so many alive rows, unless it overflows.
pub fn count(pairing: Pairing, alive: usize) -> Option<usize> {
    let options = |turn: usize| match pairing {
        Pairing::Independent => alive - 1,
        Pairing::Greedy => alive.saturating_sub(2 * turn + 1),
    };
    (0..alive).try_fold(1usize, |count, turn| count.checked_mul(options(turn).max(1)))
}

/// The map with this number, whose digits in a mixed radix are the rows' choices.
pub fn numbered(pairing: Pairing, n: usize, alive: &[u32], mut number: usize) -> Vec<i64> {
    let (mut companion, mut free) = (vec![-1; n], alive.to_vec());
    for &own in alive {
        if companion[own as usize] >= 0 {
            continue;
        }
        let options = (free.len() - 1).max(1);
        let chosen = *free.iter().filter(|&&j| j != own).nth(number % options).unwrap_or(&own);
        number /= options;
        companion[own as usize] = chosen.into();
        if pairing == Pairing::Greedy {
            companion[chosen as usize] = own.into();
            free.retain(|&j| j != own && j != chosen);
        }
    }
    companion
}
