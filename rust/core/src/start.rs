//! What a swarm starts from.

use itertools::izip;

use crate::config::GasConfig;
use crate::domain::Domain;
use crate::error::{Error, Result, require};
use crate::numerics::rows::row;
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
    pub(crate) fn place(
        self,
        config: &GasConfig,
        domain: &Domain,
        seed: u128,
        interrupt: Interrupt,
    ) -> Result<Snapshot> {
        match self {
            Self::Uniform(n) => Ok(uniform(config, domain, n, seed, interrupt)?.into()),
            Self::Paused(snapshot) => snapshot.validate(config).map(|()| snapshot),
            Self::Confined(mut snapshot) => {
                snapshot.validate(config)?;
                snapshot.absorb(domain)?;
                Ok(snapshot)
            }
            Self::At(mut snapshot) => {
                snapshot.validate(config)?;
                let outside = snapshot.absorb(domain)?;
                if let Some(&i) = outside.iter().min() {
                    let point = row(&snapshot.state.x, config.d, i as usize);
                    let place = match domain.breached_wall(point) {
                        Some(wall) => format!("box: {wall}. Set low and high in the configuration"),
                        None => format!("valid region: it is at {point:?}. Move it inside"),
                    };
                    let advice = "or mark the row dead with alive";
                    return Err(Error::Invalid(format!(
                        "row {i} of x is outside the {place}, {advice}"
                    )));
                }
                Ok(snapshot)
            }
        }
    }
}

fn uniform(
    config: &GasConfig,
    domain: &Domain,
    n: usize,
    seed: u128,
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
    let stream = Stream::new(seed, 0, Role::Start);
    let tries = (MOST_COORDINATES / (n * d)).clamp(100, MOST_TRIES);

    // Each round draws N candidates, and the first N that are inside are kept.
    let mut state = State::zeros(n, d);
    let (mut candidates, mut inside) = (vec![0.0; n * d], vec![true; n]);
    let (mut found, mut rounds) = (0, 0);
    while found < n {
        require!(
            rounds * n <= tries * (found + 3),
            "the start cannot be drawn: of {} points on the middle half of the box, {found} were in \
             the valid region. Check that it is not empty, fit low and high to it, or give x",
            rounds * n
        );
        if rounds > 0 {
            interrupt()?;
        }
        stream.uniforms(rounds * (n * d).next_multiple_of(2), &mut candidates);
        for (x, (centre, radius)) in izip!(&mut candidates, intervals.iter().cycle()) {
            *x = centre + radius * (2.0 * *x - 1.0);
        }
        domain.circles.wrap(&mut candidates);
        inside.fill(true);
        if domain.absorb(&candidates, &mut inside)?.is_empty() && found == 0 {
            state.x = candidates;
            break;
        }
        for (point, _) in izip!(candidates.chunks(d), &inside).filter(|row| *row.1).take(n - found)
        {
            state.x[found * d..][..d].copy_from_slice(point);
            found += 1;
        }
        rounds += 1;
    }
    Ok(state)
}
