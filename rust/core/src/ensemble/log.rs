//! Collects what a cohort does step by step, and then sorts it by replica into a batch.

use std::sync::Arc;

use itertools::izip;

use super::batch::{Batch, Ending, Stretch};
use crate::numerics::rows::row;
use crate::state::State;
use crate::stepper::Report;
use crate::trace::StepTrace;

/// What was kept of some swarms after one step.
pub struct Kept {
    pub step: u64,
    /// Their rows, if the walkers are kept.
    pub state: Option<Arc<State>>,
    pub observed: Vec<Option<Vec<f64>>>,
    /// One for each swarm, or none.
    pub traces: Vec<Arc<StepTrace>>,
}

/// A kept state: which of the [`Kept`] has it, among how many swarms, and as which of them.
#[derive(Clone, Copy)]
struct Place {
    kept: u32,
    swarms: u32,
    swarm: u32,
}

/// A replica is known here by its *member* number, which is its index in `stretches`.
#[derive(Default)]
pub struct Log {
    pub stretches: Vec<Stretch>,
    pub report: Report,
    /// The member that each row of the summaries belongs to.
    pub summary_owners: Vec<u32>,
    kept: Vec<Kept>,
    places: Vec<Place>,
    place_owners: Vec<u32>,
}

impl Log {
    /// Adds a member for each job. They have all taken `first` steps.
    pub fn open(&mut self, jobs: impl Iterator<Item = usize>, first: u64) {
        self.stretches.extend(jobs.map(|job| Stretch {
            job,
            first,
            last: first,
            states: 0,
            traces: 0,
            unobserved: false,
            best: None,
            snapshot: None,
            ending: Ending::Paused,
        }));
    }

    pub fn keep(&mut self, members: &[u32], kept: Kept) {
        let (index, swarms) = (self.kept.len() as u32, members.len() as u32);
        self.places.extend((0..swarms).map(|swarm| Place { kept: index, swarms, swarm }));
        self.place_owners.extend_from_slice(members);
        self.kept.push(kept);
    }

    pub fn kept_states(&self) -> usize {
        self.places.len()
    }

    /// Moves all that it holds to the end of a batch.
    pub fn flush(&mut self, batch: &mut Batch, d: usize) {
        let order = sorted_by_owner(&self.summary_owners, self.stretches.len());
        batch.summaries.append_rows(&mut self.report.summaries, &order, d);
        self.report.summaries.truncate(0, d);
        self.summary_owners.clear();

        let order = sorted_by_owner(&self.place_owners, self.stretches.len());
        let places = Vec::from_iter(order.iter().map(|&k| self.places[k as usize]));
        self.flush_observed(&places, batch);
        self.flush_walkers(&places, &mut batch.kept, d);
        batch.kept_steps.extend(places.iter().map(|place| self.kept[place.kept as usize].step));
        let mut traces = Vec::from_iter(self.kept.drain(..).map(|kept| kept.traces.into_iter()));
        for (&k, place) in izip!(&order, &places) {
            let stretch = &mut self.stretches[self.place_owners[k as usize] as usize];
            stretch.states += 1;
            // Members stand in a cohort in the order of their numbers, so each takes the next.
            if let Some(trace) = traces[place.kept as usize].next() {
                batch.traces.push(Arc::unwrap_or_clone(trace));
                stretch.traces += 1;
            }
        }
        self.places.clear();
        self.place_owners.clear();
        batch.stretches.append(&mut self.stretches);
    }

    fn flush_observed(&self, places: &[Place], batch: &mut Batch) {
        let count = self.kept.iter().map(|kept| kept.observed.len()).max().unwrap_or(0);
        batch.observed.resize(count.max(batch.observed.len()), None);
        let earlier_rows = batch.kept_steps.len();
        for (index, column) in batch.observed.iter_mut().enumerate() {
            let row_at = |place: &Place| {
                let values = self.kept[place.kept as usize].observed.get(index)?.as_ref()?;
                Some(row(values, values.len() / place.swarms as usize, place.swarm as usize))
            };
            let earlier_width = column.as_ref().map(|values| values.len() / earlier_rows);
            let Some(width) = earlier_width.or_else(|| Some(places.iter().find_map(row_at)?.len()))
            else {
                continue;
            };
            let column = column.get_or_insert_with(|| vec![f64::NAN; earlier_rows * width]);
            column.reserve(places.len() * width);
            for place in places {
                match row_at(place).filter(|values| values.len() == width) {
                    Some(&[value]) => column.push(value),
                    Some(values) => column.extend_from_slice(values),
                    None => column.resize(column.len() + width, f64::NAN),
                }
            }
        }
    }

    fn flush_walkers(&self, places: &[Place], out: &mut Arc<State>, d: usize) {
        let source = |place: &Place| {
            let state = self.kept[place.kept as usize].state.as_ref()?;
            let n = state.n() / place.swarms as usize;
            Some((state, place.swarm as usize * n..(place.swarm as usize + 1) * n))
        };
        let Some((state, rows)) = places.first().and_then(source) else { return };
        // A large swarm's state is a batch by itself, and needs no copy.
        if places.len() == 1 && out.n() == 0 {
            *out = state.part(rows, d);
            return;
        }
        let out = Arc::make_mut(out);
        out.reserve(places.len() * rows.len(), d);
        for (state, rows) in places.iter().filter_map(source) {
            out.append(state, rows, d);
        }
    }
}

/// The indices of some rows, in a stable order of their `owners`, which are below `count`.
fn sorted_by_owner(owners: &[u32], count: usize) -> Vec<u32> {
    let mut next = vec![0; count + 1];
    owners.iter().for_each(|&owner| next[owner as usize + 1] += 1);
    (0..count).for_each(|owner| next[owner + 1] += next[owner]);
    let mut order = vec![0; owners.len()];
    for (index, &owner) in owners.iter().enumerate() {
        order[next[owner as usize]] = index as u32;
        next[owner as usize] += 1;
    }
    order
}
