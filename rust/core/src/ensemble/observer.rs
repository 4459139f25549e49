//! Measures swarms as they run.

use std::ops::Range;
use std::sync::Arc;

use itertools::{Itertools, izip};

use crate::error::CallbackError;
use crate::numerics::lanes::{add_scaled, sum_over, update};
use crate::numerics::rows::{alive_rows, mask_dead, rows};
use crate::numerics::simd::vectorized;
use crate::state::State;
use crate::trace::StepTrace;

/// Measures swarms where their states are kept. It is called on the thread that runs the plan.
pub trait Observer: Send + Sync {
    /// Whether it looks at the traces of the steps too.
    fn needs_traces(&self) -> bool;

    /// Measures all swarms in sight. An error pauses them all, and undoes the step that they took.
    fn observe(&self, sight: Sight) -> Result<Observation, CallbackError>;
}

/// Some swarms after the same step.
#[non_exhaustive]
pub struct Sight {
    /// The rows of each swarm.
    pub n: usize,
    /// The rows of all of them, each swarm's after those of the one before. Some may be extinct.
    pub state: Arc<State>,
    /// Each swarm's trace of that step, if they are needed. There are none at the start of a run,
    /// or where it breaks off between two kept steps.
    pub traces: Vec<Arc<StepTrace>>,
}

impl Sight {
    /// How many swarms there are.
    pub fn swarms(&self) -> usize {
        self.state.n() / self.n
    }

    /// The dimension.
    pub fn d(&self) -> usize {
        self.state.x.len() / self.state.n()
    }

    /// The places of the swarms that are extinct.
    pub fn extinct(&self) -> impl Iterator<Item = usize> {
        self.state.alive.chunks(self.n).positions(|alive| !alive.contains(&true))
    }

    /// The positions and velocities of some swarms, in which an alive row stands in for each dead
    /// one. There are none if all those swarms are extinct.
    pub fn rows(&self, swarms: Range<usize>) -> Option<[Vec<f64>; 2]> {
        let (range, d) = (swarms.start * self.n..swarms.end * self.n, self.d());
        let alive = &self.state.alive[range.clone()];
        let masked = |values: &Vec<f64>| mask_dead(rows(values, d, &range), d, alive).into_owned();
        alive.contains(&true).then(|| [&self.state.x, &self.state.v].map(masked))
    }

    /// For each of some swarms the mean over its alive rows of `values`, which has equally many
    /// numbers for each of their rows. An extinct swarm has NaN.
    pub fn means(&self, swarms: Range<usize>, values: &[f64]) -> Vec<f64> {
        let alive = &self.state.alive[swarms.start * self.n..swarms.end * self.n];
        let width = values.len() / alive.len();
        let mut means = vec![0.0; swarms.len() * width];
        if width == 0 {
            return means;
        }
        let each =
            izip!(means.chunks_mut(width), values.chunks(self.n * width), alive.chunks(self.n));
        vectorized!(
            width,
            [1, 2],
            for (mean, values, alive) in each {
                let (mean, values) = (&mut mean[..width], alive_rows(values, width, alive));
                if let [mean] = mean {
                    *mean = sum_over([&values], |[value]| value);
                } else {
                    values.chunks_exact(width).for_each(|row| add_scaled(mean, 1.0, row));
                }
                let count = (values.len() / width) as f64;
                update(mean, [], |sum, []| if count > 0.0 { sum / count } else { f64::NAN });
            }
        );
        means
    }
}

/// What an [`Observer`] found in a [`Sight`].
#[derive(Default)]
pub struct Observation {
    /// For each observable, equally many numbers for each swarm, unless it has no value for any.
    pub values: Vec<Option<Vec<f64>>>,
    /// The swarms that could not be measured, by their places in the sight. They end here.
    pub failures: Vec<(usize, CallbackError)>,
}
