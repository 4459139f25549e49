//! What a swarm starts from.

use std::mem::discriminant;

use itertools::izip;

use crate::cohort::Cohort;
use crate::config::GasConfig;
use crate::domain::Domain;
use crate::error::{Error, Result, require};
use crate::numerics::rows::{row, row_mut};
use crate::random::{Role, Stream};
use crate::snapshot::Snapshot;
use crate::state::{State, check_size};
use crate::threads::Interrupt;

/// The most candidates that are drawn for each walker that lands in the region.
const MOST_TRIES: usize = 100_000;
/// A large swarm has fewer tries, so as to draw no more coordinates than this.
const MOST_COORDINATES: usize = 1_000_000_000;

/// The walkers that a swarm starts with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start {
    /// So many walkers at rest, uniform on the middle half of the box and conditioned on the
    /// region. An unbounded axis uses [-1, 1], a half-bounded one the interval from 1 to 3 inside
    /// its wall, and a periodic one its whole period.
    Uniform(usize),
    /// These walkers. An alive one outside the box or the region is an error.
    At(Snapshot),
    /// These walkers, of which those outside the box or the region die.
    Confined(Snapshot),
    /// The walkers of a swarm with the same settings, which need no test.
    Paused(Snapshot),
}

impl From<Snapshot> for Start {
    fn from(snapshot: Snapshot) -> Self {
        Self::At(snapshot)
    }
}

impl From<State> for Start {
    fn from(state: State) -> Self {
        Self::At(state.into())
    }
}

impl Start {
    fn snapshot(&self) -> Option<&Snapshot> {
        match self {
            Self::Uniform(_) => None,
            Self::At(snapshot) | Self::Confined(snapshot) | Self::Paused(snapshot) => {
                Some(snapshot)
            }
        }
    }

    pub(crate) fn n(&self) -> usize {
        match self {
            Self::Uniform(n) => *n,
            Self::At(snapshot) | Self::Confined(snapshot) | Self::Paused(snapshot) => {
                snapshot.state.n()
            }
        }
    }

    pub(crate) fn steps_taken(&self) -> u64 {
        self.snapshot().map_or(0, |snapshot| snapshot.steps_taken)
    }

    /// Whether the two can be placed and stepped side by side.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let frames = |start: &Self| start.snapshot().map(|snapshot| snapshot.history.len());
        let about =
            |start: &Self| (discriminant(start), start.n(), start.steps_taken(), frames(start));
        about(self) == about(other)
    }
}

/// The swarms of some starts that are alike, each with its seed. The region tests them together.
pub(crate) fn place_all(
    starts: &[(&Start, u128)],
    config: &GasConfig,
    domain: &Domain,
    interrupt: Interrupt,
) -> Result<Cohort> {
    let kind = starts[0].0;
    if let Start::Uniform(n) = *kind {
        let seeds = Vec::from_iter(starts.iter().map(|&(_, seed)| seed));
        let state = uniform(config, domain, n, &seeds, interrupt)?;
        return Ok(Cohort::new(seeds, state.into(), config.d));
    }
    let given = starts.iter().filter_map(|&(start, seed)| Some((start.snapshot()?, seed)));
    let singles = given.map(|(snapshot, seed)| {
        snapshot.validate(config)?;
        Ok(Cohort::single(seed, snapshot.clone(), config.d))
    });
    let mut cohort = Cohort::join(singles.collect::<Result<_>>()?);
    if let Start::Paused(_) = kind {
        return Ok(cohort);
    }
    let outside = cohort.now.absorb(domain)?;
    if let (Start::At(_), Some(&i)) = (kind, outside.iter().min()) {
        let point = row(&cohort.now.state.x, config.d, i as usize);
        let place = match domain.breached_wall(point) {
            Some(wall) => format!("box: {wall}. Set low and high in the configuration"),
            None => format!("valid region: it is at {point:?}. Move it inside"),
        };
        let advice = "or mark the row dead with alive";
        return Err(Error::Invalid(format!("row {i} of x is outside the {place}, {advice}")));
    }
    Ok(cohort)
}

/// A swarm whose uniform start is being drawn.
struct Unfilled {
    swarm: usize,
    stream: Stream,
    /// The rows that it has.
    found: usize,
}

/// The rows of a swarm of `n` walkers for each seed.
fn uniform(
    config: &GasConfig,
    domain: &Domain,
    n: usize,
    seeds: &[u128],
    interrupt: Interrupt,
) -> Result<State> {
    check_size(config, n)?;
    let (d, (low, high)) = (config.d, config.bounds());
    let intervals = izip!(low, high, domain.circles.periods()).map(|(low, high, period)| {
        match (low.is_finite(), high.is_finite()) {
            _ if period.is_finite() => (0.5 * low + 0.5 * high, 0.5 * period),
            (true, true) => (0.5 * low + 0.5 * high, 0.25 * high - 0.25 * low),
            (true, false) => (low + 2.0, 1.0),
            (false, true) => (high - 2.0, 1.0),
            (false, false) => (0.0, 1.0),
        }
    });
    let intervals: Vec<_> = intervals.collect();
    let tries = (MOST_COORDINATES / (n * d)).clamp(100, MOST_TRIES);
    let stream = |seed| Stream::new(seed, 0, Role::Start);
    let unfilled = |(swarm, &seed)| Unfilled { swarm, stream: stream(seed), found: 0 };
    let mut unfilled = Vec::from_iter(seeds.iter().enumerate().map(unfilled));

    // Each round draws N candidates for a swarm, and the first N that are inside are kept.
    let mut state = State::zeros(n * seeds.len(), d);
    let (mut candidates, mut inside) = (vec![0.0; state.x.len()], Vec::new());
    let mut rounds = 0;
    while let Some(found) = unfilled.iter().map(|swarm| swarm.found).min() {
        require!(
            rounds * n <= tries * (found + 3),
            "the start cannot be drawn: of {} points on the middle half of the box, {found} were in \
             the valid region. Check that it is not empty, fit low and high to it, or give x",
            rounds * n
        );
        if rounds > 0 {
            interrupt()?;
        }
        candidates.truncate(unfilled.len() * n * d);
        for (swarm, own) in izip!(&unfilled, candidates.chunks_mut(n * d)) {
            swarm.stream.uniforms(rounds * (n * d).next_multiple_of(2), own);
        }
        for (x, (centre, radius)) in izip!(&mut candidates, intervals.iter().cycle()) {
            *x = centre + radius * (2.0 * *x - 1.0);
        }
        domain.circles.wrap(&mut candidates);
        inside.clear();
        inside.resize(unfilled.len() * n, true);
        if domain.absorb(&candidates, &mut inside)?.is_empty() && rounds == 0 {
            state.x = candidates;
            break;
        }
        for (swarm, points, inside) in
            izip!(&mut unfilled, candidates.chunks(n * d), inside.chunks(n))
        {
            for (point, _) in
                izip!(points.chunks(d), inside).filter(|row| *row.1).take(n - swarm.found)
            {
                row_mut(&mut state.x, d, swarm.swarm * n + swarm.found).copy_from_slice(point);
                swarm.found += 1;
            }
        }
        unfilled.retain(|swarm| swarm.found < n);
        rounds += 1;
    }
    Ok(state)
}
