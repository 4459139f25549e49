//! Which kernels count as narrow, and so get the methods that work on tiles of neighbours.
//!
//! The other methods are exact at any width too. But the two kinds draw and round differently, so
//! the rules look at the configuration alone, and tell in advance what a seed will give.

use itertools::izip;

use crate::config::{GasConfig, Pairing};
use crate::numerics::math::Kernel;

/// A draw is narrow if a weight can be below e⁻¹⁶. Otherwise rejection seldom gives up.
const NARROW_DRAW: f64 = 16.0;
/// A sum is narrow if a weight can be below e⁻¹²⁸. Otherwise few pairs are negligible.
const NARROW_SUM: f64 = 128.0;
/// Up to so many candidates, no draw is narrow.
const FEW_CANDIDATES: usize = 24;
/// Up to so many rows, no sum is narrow.
const FEW_ROWS: usize = 512;

impl GasConfig {
    /// Whether a run of `n` walkers has the same bits now as with version 1 of the random streams.
    ///
    /// That holds if no kernel counts as narrow, or if the swarm is too small for it to matter.
    ///
    /// ```
    /// use euclidean_gas::GasConfig;
    ///
    /// let mut config = GasConfig::euclidean(2, 0.04);
    /// assert!(config.keeps_bits_of_streams_1(1_000_000));
    /// config.donor_width = 0.05;
    /// assert!(!config.keeps_bits_of_streams_1(1000));
    /// ```
    pub fn keeps_bits_of_streams_1(&self, n: usize) -> bool {
        let companions =
            self.pairing == Pairing::Independent && self.is_narrow_draw(self.companion_width, n);
        let frames = self.donor_history.saturating_add(1);
        let donors = self.is_narrow_draw(self.donor_width, n.saturating_mul(frames));
        let sums = self.has_narrow_locality(n) || self.has_narrow_viscosity(n);
        !(companions || donors || sums)
    }

    pub(crate) fn is_narrow_draw(&self, width: f64, candidates: usize) -> bool {
        candidates > FEW_CANDIDATES && self.features_can_cost(width, NARROW_DRAW)
    }

    pub(crate) fn has_narrow_locality(&self, n: usize) -> bool {
        n > FEW_ROWS && self.features_can_cost(self.locality, NARROW_SUM)
    }

    /// Nodes are cut across one axis at a time, so it is the longest side that counts.
    pub(crate) fn has_narrow_viscosity(&self, n: usize) -> bool {
        let kernel = Kernel::new(self.viscosity_width);
        n > FEW_ROWS
            && self.viscosity > 0.0
            && self.sides().any(|side| kernel.cost(side * side) > NARROW_SUM)
    }

    /// Whether minus the logarithm of a weight can exceed `cost`, within the box and the cap.
    fn features_can_cost(&self, width: f64, cost: f64) -> bool {
        let speed = self.velocity_radius.min(self.velocity_cap);
        let weight = self.velocity_weight;
        let of_velocities = if weight > 0.0 { weight * 4.0 * speed * speed } else { 0.0 };
        let exceeds =
            |of_positions: f64| Kernel::new(width).cost(of_positions + of_velocities) > cost;
        exceeds(4.0 * self.position_radius * self.position_radius)
            && exceeds(self.sides().map(|side| side * side).sum())
    }

    fn sides(&self) -> impl Iterator<Item = f64> {
        let (low, high) = self.bounds();
        izip!(low, high).map(|(low, high)| high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Collision, PerAxis};

    const INF: f64 = f64::INFINITY;

    #[test]
    fn ordinary_configurations_keep_their_bits() {
        for d in [1, 2, 256] {
            let base = || GasConfig::euclidean(d, 0.04);
            for config in [
                base(),
                GasConfig { companion_width: 1.0, donor_width: INF, ..base() },
                GasConfig { low: PerAxis::All(-INF), velocity_cap: INF, ..base() },
                GasConfig { pairing: Pairing::Greedy, companion_width: 0.01, ..base() },
                GasConfig { locality: 0.4, viscosity: 1.0, ..base() },
                GasConfig { viscosity_width: 0.01, ..base() },
            ] {
                assert!(config.keeps_bits_of_streams_1(usize::MAX), "{config:?}");
            }
        }
    }

    #[test]
    fn narrow_kernels_keep_them_only_in_small_swarms() {
        let base = || GasConfig::euclidean(2, 0.04);
        let history = GasConfig { donor_history: 2, collision: Collision::Copy, ..base() };
        for (config, largest) in [
            (GasConfig { companion_width: 0.5, ..base() }, 24),
            (GasConfig { donor_width: 0.5, ..history }, 8),
            (GasConfig { position_radius: INF, high: PerAxis::All(INF), ..base() }, 24),
            (GasConfig { locality: 0.1, ..base() }, 512),
            (GasConfig { viscosity: 1.0, viscosity_width: 0.1, ..base() }, 512),
        ] {
            assert!(config.keeps_bits_of_streams_1(largest), "{config:?}");
            assert!(!config.keeps_bits_of_streams_1(largest + 1), "{config:?}");
        }
    }
}
