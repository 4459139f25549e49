//! How well the best point is established, for a search that was given no budget.

use serde::{Deserialize, Serialize};

use super::schedule::{Kind, Plan, Start};
use super::space::mirror;

/// Points this close on every axis are the same minimum.
const SAME: f64 = 1e-3;
/// How many populations must arrive at the best point with no knowledge of it. They must also
/// outnumber those that end elsewhere: among many minima, a better one may yet be hiding.
const ARRIVALS: u32 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The best point's coordinates when it last moved to another minimum.
    minimum: Vec<f64>,
    arrivals: u32,
    strays: u32,
    /// Whether populations of these kinds have since failed to find a better minimum.
    axial: bool,
    wide: bool,
}

fn same(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| (mirror(a) - mirror(b)).abs() < SAME)
}

impl Evidence {
    /// Notes where a population and its polish `ended`. True if `best` is a new minimum.
    pub fn note(&mut self, plan: Option<Plan>, ended: &[f64], best: &[f64]) -> bool {
        if !same(best, &self.minimum) {
            // Whatever ended at an earlier best point has turned out to be a stray.
            let strays = self.strays + self.arrivals + u32::from(!self.minimum.is_empty());
            *self = Self { minimum: best.to_vec(), strays, ..Self::default() };
            return true;
        }
        if let Some(Plan { kind, start, .. }) = plan {
            if start == Start::Anywhere {
                *if same(ended, best) { &mut self.arrivals } else { &mut self.strays } += 1;
            }
            self.axial |= kind == Kind::Axial;
            self.wide |= kind == Kind::Wide;
        }
        false
    }

    pub fn is_convincing(&self) -> bool {
        self.arrivals >= ARRIVALS && self.arrivals > self.strays && self.axial && self.wide
    }
}
