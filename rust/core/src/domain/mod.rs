//! Where a walker may be: in the closed box, and in the valid region if there is one.

mod circles;
mod regions;
mod walls;

use std::sync::Arc;

pub use circles::Circles;
pub use regions::{Ball, Polytope, Region};
use walls::Walls;

use crate::config::GasConfig;
use crate::error::Result;
use crate::numerics::rows::{all, mask_dead, select};

/// The box, its periodic axes and the region.
#[derive(Clone)]
pub struct Domain {
    walls: Walls,
    /// The axes that wrap around.
    pub circles: Circles,
    region: Option<Arc<dyn Region>>,
}

impl Domain {
    /// The box of a valid configuration, narrowed to a region.
    pub fn new(config: &GasConfig, region: Option<Arc<dyn Region>>) -> Self {
        Self { walls: Walls::new(config), circles: Circles::new(config), region }
    }

    /// Whether any thread can test a block of rows by itself.
    pub fn is_local(&self) -> bool {
        self.region.as_ref().is_none_or(|region| region.is_local())
    }

    /// Whether there is a region besides the box.
    pub fn has_region(&self) -> bool {
        self.region.is_some()
    }

    /// Marks the alive rows that are outside as dead, and returns them.
    pub fn absorb(&self, x: &[f64], alive: &mut [bool]) -> Result<Vec<u32>> {
        let mut absorbed = self.walls.outside(x);
        absorbed.retain(|&i| std::mem::take(&mut alive[i as usize]));
        let Some(region) = self.region.as_ref().filter(|_| alive.contains(&true)) else {
            return Ok(absorbed);
        };
        let mut inside = vec![false; alive.len()];
        let periods = self.circles.periods();
        if region.is_local() {
            region.contains(x, periods, &mut inside)?;
        } else {
            region.contains(&mask_dead(x, periods.len(), alive), periods, &mut inside)?;
        }
        if !all(&inside) {
            for i in select(0..alive.len(), |i| alive[i] & !inside[i]) {
                alive[i as usize] = false;
                absorbed.push(i);
            }
        }
        Ok(absorbed)
    }

    /// Says which wall a point is beyond, if any.
    pub fn breached_wall(&self, point: &[f64]) -> Option<String> {
        self.walls.describe_breach(point)
    }
}
