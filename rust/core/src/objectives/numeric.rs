//! Gradients by finite differences.
//!
//! Each row is first differenced with a small step that suits a function of unit scale. Four more
//! values, much farther away, check the result. A row that fails the check gets a [`StepSearch`] on
//! every axis. Where a step left the value exactly as it was, a [`Plateau`] checks that the function
//! is flat. No row's result depends on the other rows.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::{Itertools, izip};

use super::plateau::{Cause, Plateau};
use super::step_search::{Difference, Reach, SINGLE, Slope, StepSearch, TOLERANCE, is_single};
use crate::config::{Absorption, GasConfig};
use crate::domain::Domain;
use crate::error::{CallbackError, Error, Result};
use crate::memory::require_memory;
use crate::numerics::lanes::{careful_norm, max_abs};
use crate::numerics::rows::{alive_rows, all, row};
use crate::numerics::simd::vectorized;
use crate::objective::{Calls, Objective, Quantity, seconds_per_gradient};

/// The first try at a row. Its lengths are in units.
struct Attempt {
    /// About the cube root of the precision, which balances rounding against truncation.
    step: f64,
    /// The least distance of the values that check it.
    check: f64,
    /// How far they may be from what the gradient predicts, as a share of the predicted change.
    tolerance: f64,
}

const IN_DOUBLE: Attempt = Attempt { step: 6e-6, check: 1e-3, tolerance: 1e-4 };
const IN_SINGLE: Attempt = Attempt { step: 3e-3, check: 1e-2, tolerance: 3e-3 };
/// A row whose check would have to lie farther away than this is searched.
const FARTHEST_CHECK: f64 = 0.25;
/// On a plateau, such as the tail of a well, slopes vanish into the rounding and do no harm. An error
/// passes if it amounts to this share of the value, and of the energy of a walker at unit speed.
const NEGLIGIBLE: f64 = 1e-3;
/// Multiples of these numbers give the two directions of the check, so that no simple function is
/// constant along one.
const IRRATIONALS: [f64; 2] = [0.618_033_988_749_895, 0.414_213_562_373_095];
/// About the memory that differences take: so many copies of the points, and so many bytes a row.
const COPIES: usize = 5;
const SEARCH_BYTES: usize = 1000;

/// An objective whose gradient comes from its values: 2d + 5 a row, or more if the row is hard.
pub struct NumericGradient(Arc<dyn Objective>);

impl NumericGradient {
    /// The values of `objective`, whose own gradient is not used.
    pub fn new(objective: Arc<dyn Objective>) -> Self {
        Self(objective)
    }
}

impl Objective for NumericGradient {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.0.values(x, d, out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        Differences { objective: self, config: None, domain: None }.gradients(x, d, out)
    }

    fn is_numeric(&self) -> bool {
        true
    }

    fn calls(&self, _: Quantity) -> Calls {
        self.0.calls(Quantity::Value)
    }

    fn seconds_per_row(&self, _: Quantity) -> f64 {
        self.0.seconds_per_row(Quantity::Value)
    }

    fn check(&self, d: usize) -> Result<()> {
        self.0.check(d)
    }
}

/// The differences of an objective, as a swarm takes them.
pub(crate) struct Differences<'a> {
    objective: &'a dyn Objective,
    /// Its box limits the steps, and no step crosses the seam of a periodic axis.
    config: Option<&'a GasConfig>,
    /// No value is taken outside it.
    domain: Option<&'a Domain>,
}

impl<'a> Differences<'a> {
    pub fn new(objective: &'a dyn Objective, config: &'a GasConfig, domain: &'a Domain) -> Self {
        let domain = (config.absorption == Absorption::Substep).then_some(domain);
        Self { objective, config: Some(config), domain }
    }
}

impl Objective for Differences<'_> {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.objective.values(x, d, out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        let bytes = (COPIES * size_of_val(x) + SEARCH_BYTES * x.len() / d) as f64;
        require_memory(bytes, || format!("the numeric gradient of {} points", x.len() / d))?;
        Ok(Rows::new(self, x, d)?.gradients(out)?)
    }

    fn calls(&self, _: Quantity) -> Calls {
        match self.domain {
            Some(domain) if !domain.is_local() => Calls::Batched,
            _ => self.objective.calls(Quantity::Value),
        }
    }

    fn seconds_per_row(&self, _: Quantity) -> f64 {
        seconds_per_gradient(self.objective, self.config.map_or(1, |config| config.d))
    }
}

/// What a box says about one axis.
struct Axis {
    /// A quarter of the box, which may be infinite.
    quarter: f64,
    /// The ends of a periodic axis.
    seam: Option<(f64, f64)>,
}

impl Axis {
    /// The length on which the function is first assumed to vary.
    fn unit(&self) -> f64 {
        self.quarter.min(1.0)
    }

    /// How long a step from a point may become.
    fn reach(&self, point: &[f64]) -> Reach {
        if self.quarter.is_finite() {
            Reach::Limit(self.quarter)
        } else {
            Reach::Guess((0.5 * max_abs(point)).max(1.0))
        }
    }
}

/// A row with one coordinate changed.
#[derive(Clone, Copy)]
struct Probe {
    row: usize,
    axis: usize,
    coordinate: f64,
}

/// The points of one call, and the function's values there.
struct Rows<'a> {
    differences: &'a Differences<'a>,
    axes: Vec<Axis>,
    x: &'a [f64],
    d: usize,
    values: Vec<f64>,
}

impl<'a> Rows<'a> {
    fn new(differences: &'a Differences, x: &'a [f64], d: usize) -> Result<Self> {
        let axis = |k| match differences.config {
            None => Axis { quarter: f64::INFINITY, seam: None },
            Some(config) => {
                let (low, high) = (config.low.on(k), config.high.on(k));
                let seam = config.periodic.on(k).then_some((low, high));
                Axis { quarter: 0.25 * high - 0.25 * low, seam }
            }
        };
        let mut values = vec![0.0; x.len() / d];
        differences.objective.values(x, d, &mut values)?;
        Ok(Self { differences, axes: (0..d).map(axis).collect(), x, d, values })
    }

    fn gradients(&self, out: &mut [f64]) -> Result<()> {
        let (d, n) = (self.d, self.values.len());
        // The entries of `out` whose step left the value as it was.
        let mut level = Vec::new();
        let mut passed = self.first_attempt(out, &mut level)?;
        level.retain(|&at| passed[at / d]);
        for at in self.rounded_away(&level, out)? {
            passed[at / d] = false;
        }
        let mut hard = Vec::new();
        for i in (0..n).filter(|&i| !passed[i]) {
            out[i * d..][..d].fill(f64::NAN);
            if self.values[i].is_finite() {
                hard.push(i);
            }
        }
        level.clear();
        // A group's probes fill a few whole calls, and take memory in proportion to the rows.
        for rows in hard.chunks(2 * n.div_ceil(d).max(1)) {
            self.search(rows, out, &mut level)?;
        }
        match self.rounded_away(&level, out)?.first() {
            Some(&at) => Err(self.failure(at / d, at % d, ROUNDED_AWAY)),
            None => Ok(()),
        }
    }

    /// Writes central differences, and returns whether each row's have passed their check.
    fn first_attempt(&self, out: &mut [f64], level: &mut Vec<usize>) -> Result<Vec<bool>> {
        let d = self.d;
        vectorized!(d, [1, 2, 3], self.first_attempt_in(d, out, level))
    }

    #[inline(always)]
    fn first_attempt_in(
        &self,
        d: usize,
        out: &mut [f64],
        level: &mut Vec<usize>,
    ) -> Result<Vec<bool>> {
        let values = &self.values;
        // A short number such as 5 says nothing about the precision that it was computed in.
        let is_rounded = |value: f64| is_single(value) && (value as f32).to_bits() & 0xff != 0;
        let attempt = |&value: &f64| if is_rounded(value) { &IN_SINGLE } else { &IN_DOUBLE };
        let attempts = values.iter().map(attempt).collect_vec();

        // The largest second difference of each row.
        let mut bends = vec![0.0f64; values.len()];
        let (mut left, mut right) = (self.x.to_vec(), self.x.to_vec());
        for (k, axis) in self.axes.iter().enumerate() {
            for (at, attempt) in izip!((k..).step_by(d), &attempts) {
                left[at] -= attempt.step * axis.unit();
                right[at] += attempt.step * axis.unit();
            }
            let (before, after) = (self.values_at(&left)?, self.values_at(&right)?);
            for (i, at) in (k..out.len()).step_by(d).enumerate() {
                out[at] = (after[i] - before[i]) / (right[at] - left[at]);
                if before[i] == values[i] && after[i] == values[i] {
                    level.push(at);
                }
                bends[i] = bends[i].max((after[i] - values[i] + (before[i] - values[i])).abs());
                (left[at], right[at]) = (self.x[at], self.x[at]);
            }
        }

        let slopes = out.chunks(d).map(|g| self.slope_in_units(g)).collect_vec();
        let distance = |i| self.check_distance(i, slopes[i]).max(attempts[i].check);
        let distances = (0..values.len()).map(distance).collect_vec();
        let mut passed = distances.iter().map(|&far| far <= FARTHEST_CHECK).collect_vec();
        for (turn, irrational) in IRRATIONALS.into_iter().enumerate() {
            let direction = self.direction(irrational, turn == 1);
            for (i, distance) in distances.iter().enumerate() {
                for (at, along) in izip!(i * d.., &direction) {
                    let offset = distance.min(FARTHEST_CHECK) * along;
                    (left[at], right[at]) = (self.x[at] - offset, self.x[at] + offset);
                }
            }
            let (before, after) = (self.values_at(&left)?, self.values_at(&right)?);
            for (i, Attempt { step, tolerance, .. }) in attempts.iter().enumerate() {
                let axes = izip!(row(out, d, i), row(&left, d, i), row(&right, d, i));
                let predicted =
                    axes.map(|(slope, left, right)| slope * (right - left)).sum::<f64>();
                let miss = (after[i] - before[i] - predicted).abs();
                passed[i] &= miss <= tolerance * distances[i] * slopes[i];
                // A bump narrower than the step bends the near values as much as the far ones.
                let far_bend = (after[i] - values[i] + (before[i] - values[i])).abs();
                passed[i] &= bends[i] <= TOLERANCE * step * slopes[i] + 0.5 * far_bend;
            }
        }
        Ok(passed)
    }

    /// The length of a gradient, as the change over one unit.
    #[inline(always)]
    fn slope_in_units(&self, gradient: &[f64]) -> f64 {
        let changes = izip!(gradient, &self.axes).map(|(slope, axis)| slope * axis.unit());
        let squared: f64 = changes.clone().map(|change| change * change).sum();
        if (1e-200..1e200).contains(&squared) { squared.sqrt() } else { careful_norm(changes) }
    }

    /// The distance in units at which a part of the function would show, had it been computed in
    /// single precision. Over a small step such a part is constant, and looks smooth.
    fn check_distance(&self, i: usize, slope: f64) -> f64 {
        let coordinates = izip!(row(self.x, self.d, i), &self.axes);
        let farthest = coordinates.map(|(x, axis)| x.abs() / axis.unit()).fold(0.0, f64::max);
        // At a value of 0 with no slope the ratio is NaN, which `max` drops.
        SINGLE * (16.0 * farthest).max(self.values[i].abs() / slope / TOLERANCE)
    }

    /// From a half to one unit on each axis, with alternating signs if that is asked for.
    fn direction(&self, irrational: f64, alternating: bool) -> Vec<f64> {
        let along = |(k, axis): (usize, &Axis)| {
            let sign = if alternating && k % 2 == 1 { -1.0 } else { 1.0 };
            sign * axis.unit() * (0.5 + 0.5 * ((k + 1) as f64 * irrational).fract())
        };
        self.axes.iter().enumerate().map(along).collect()
    }

    /// Searches for the step on every axis of some rows, and writes their gradients.
    fn search(&self, rows: &[usize], out: &mut [f64], level: &mut Vec<usize>) -> Result<()> {
        let d = self.d;
        let start = |(&i, k): (&usize, usize)| {
            let (x, axis) = (self.x[i * d + k], &self.axes[k]);
            StepSearch::new(x, self.values[i], axis.unit(), axis.reach(row(self.x, d, i)))
        };
        let mut searches = rows.iter().cartesian_product(0..d).map(start).collect_vec();
        let mut open = (0..searches.len()).collect_vec();
        while !open.is_empty() {
            let steps = open.iter().filter_map(|&s| Some((s, searches[s].next_step()?)));
            let steps = steps.collect_vec();
            let origins = steps.iter().map(|&(s, step)| (rows[s / d], s % d, step)).collect_vec();
            for (&(s, _), difference) in izip!(&steps, self.differences_at(&origins)?) {
                searches[s].add(difference);
            }
            open = steps.into_iter().map(|(s, _)| s).collect();
        }
        for (&i, searches) in izip!(rows, searches.chunks(d)) {
            let slopes = searches.iter().map(StepSearch::finish).collect_vec();
            let scale = slopes.iter().flatten().map(|slope| slope.scale).fold(0.0, f64::max);
            // Without a scale, all values were the same.
            let is_good = |slope: &Slope| scale == 0.0 || slope.error <= TOLERANCE * scale;
            let negligible = NEGLIGIBLE * self.values[i].abs().min(self.mass());
            for (k, (search, slope)) in izip!(searches, slopes).enumerate() {
                let reason = if search.lacks_room() { NO_ROOM } else { TOO_FEW_DIGITS };
                let slope = slope.filter(is_good).or_else(|| search.nearly_flat(negligible));
                let slope = slope.ok_or_else(|| self.failure(i, k, reason))?;
                out[i * d + k] = slope.value;
                if slope.steepness == 0.0 {
                    level.push(i * d + k);
                }
            }
        }
        Ok(())
    }

    /// Those of some entries of the gradients that are 0 because their step was too short. One that
    /// no step could give is an error.
    fn rounded_away(&self, entries: &[usize], gradients: &[f64]) -> Result<Vec<usize>> {
        let mut rounded = Vec::new();
        for entries in entries.chunks(self.values.len().max(1)) {
            for (&at, plateau) in izip!(entries, self.plateaus(entries, gradients)?) {
                match plateau.finish() {
                    Cause::Flat => {}
                    Cause::NarrowStairs => rounded.push(at),
                    Cause::WideStairs => {
                        return Err(self.failure(at / self.d, at % self.d, ROUNDED_AWAY));
                    }
                }
            }
        }
        Ok(rounded)
    }

    /// Finds the plateau of each of some entries of the gradients.
    fn plateaus(&self, entries: &[usize], gradients: &[f64]) -> Result<Vec<Plateau>> {
        let d = self.d;
        let probe = |at: usize, offset| Probe {
            row: at / d,
            axis: at % d,
            coordinate: self.x[at] + offset,
        };
        let ends_at = |spans: &[(usize, f64)]| -> Result<Vec<[f64; 2]>> {
            let probes = spans.iter().flat_map(|&(at, far)| [probe(at, -far), probe(at, far)]);
            Ok(self.values_of(&probes.collect_vec())?.as_chunks().0.to_vec())
        };
        let reach = |at: usize| self.axes[at % d].reach(row(self.x, d, at / d)).length();
        let harmless = |at: usize| {
            let slope = self.slope_in_units(row(gradients, d, at / d)) / self.axes[at % d].unit();
            (TOLERANCE * slope).max(NEGLIGIBLE * self.mass() / reach(at))
        };
        let mut spans = entries.iter().map(|&at| (at, reach(at))).collect_vec();
        let mut ends = ends_at(&spans)?;

        // One stair of a large value can be wider than the reach. Then the ends lie farther out.
        let mut widened = Vec::new();
        for (p, (at, far)) in spans.iter_mut().enumerate() {
            let value = self.values[*at / d];
            let precision = if is_single(value) { SINGLE } else { f64::EPSILON };
            let widest_stair = 2.0 * precision * value.abs() / harmless(*at);
            let farther = widest_stair.min(4.0 * self.axes[*at % d].quarter);
            if ends[p] == [value; 2] && farther > *far {
                *far = farther;
                widened.push(p);
            }
        }
        let far_ends = ends_at(&widened.iter().map(|&p| spans[p]).collect_vec())?;
        izip!(widened, far_ends).for_each(|(p, values)| ends[p] = values);

        let start = |((at, far), ends): ((usize, f64), [f64; 2])| {
            Plateau::new(self.values[at / d], far, ends, harmless(at))
        };
        let mut plateaus = izip!(spans, ends).map(start).collect_vec();
        loop {
            let offsets = plateaus.iter().map(Plateau::next_offset).enumerate();
            let open = offsets.filter_map(|(p, offset)| Some((p, offset?))).collect_vec();
            if open.is_empty() {
                return Ok(plateaus);
            }
            let probes = open.iter().map(|&(p, offset)| probe(entries[p], offset)).collect_vec();
            for ((p, offset), value) in izip!(open, self.values_of(&probes)?) {
                plateaus[p].add(offset, value);
            }
        }
    }

    fn mass(&self) -> f64 {
        self.differences.config.map_or(1.0, |config| config.mass)
    }

    /// A difference for each row, axis and step. It is central if both sides have a value, and
    /// otherwise takes a second step on the side that has.
    fn differences_at(&self, origins: &[(usize, usize, f64)]) -> Result<Vec<Difference>> {
        let coordinate = |row: usize, axis: usize| self.x[row * self.d + axis];
        let probe =
            |row, axis, offset| Probe { row, axis, coordinate: coordinate(row, axis) + offset };
        let both_sides = |&(i, k, step): &(_, _, f64)| [probe(i, k, -step), probe(i, k, step)];
        let mut probes = origins.iter().flat_map(both_sides).collect_vec();
        let mut values = self.values_of(&probes)?;
        let lone = |&at: &usize| !values[at].is_finite() && values[at ^ 1].is_finite();
        let missing = (0..values.len()).filter(lone).collect_vec();
        for &at in &missing {
            let (i, k, step) = origins[at / 2];
            probes[at] = probe(i, k, if at % 2 == 0 { 2.0 * step } else { -2.0 * step });
        }
        let second = self.values_of(&missing.iter().map(|&at| probes[at]).collect_vec())?;
        izip!(missing, second).for_each(|(at, value)| values[at] = value);
        let pairs = izip!(origins, probes.as_chunks::<2>().0, values.as_chunks::<2>().0);
        let difference = |(&(i, k, step), probes, values): (&_, &[Probe; 2], &[f64; 2])| {
            let offsets = probes.map(|probe| probe.coordinate - coordinate(i, k));
            Difference::new(step, self.values[i], offsets, *values)
        };
        Ok(pairs.map(difference).collect())
    }

    fn values_of(&self, probes: &[Probe]) -> Result<Vec<f64>> {
        let (d, mut values) = (self.d, Vec::with_capacity(probes.len()));
        for probes in probes.chunks(self.values.len()) {
            let mut points = Vec::with_capacity(probes.len() * d);
            for (k, probe) in probes.iter().enumerate() {
                points.extend(row(self.x, d, probe.row));
                points[k * d + probe.axis] = probe.coordinate;
            }
            values.extend(self.values_at(&points)?);
        }
        Ok(values)
    }

    /// The values at no more points than there are rows, with NaN where none may be taken.
    fn values_at(&self, points: &[f64]) -> Result<Vec<f64>> {
        let (d, &Differences { objective, domain, .. }) = (self.d, self.differences);
        let mut inside = vec![true; points.len() / d];
        for (k, axis) in self.axes.iter().enumerate() {
            let Some((low, high)) = axis.seam else { continue };
            for (inside, point) in izip!(&mut inside, points.chunks(d)) {
                *inside &= (low..high).contains(&point[k]);
            }
        }
        if let Some(domain) = domain {
            let count = inside.len();
            let points = self.padded(points, !domain.is_local());
            inside.resize(points.len() / d, false);
            domain.absorb(&points, &mut inside)?;
            inside.truncate(count);
        }
        let points = alive_rows(points, d, &inside);
        let points = self.padded(&points, objective.calls(Quantity::Value) == Calls::Batched);
        let mut values = vec![0.0; points.len() / d];
        if !values.is_empty() {
            objective.values(&points, d, &mut values)?;
        }
        if all(&inside) {
            values.truncate(inside.len());
            return Ok(values);
        }
        let mut values = values.into_iter();
        let value = |&inside: &bool| inside.then(|| values.next()).flatten().unwrap_or(f64::NAN);
        Ok(inside.iter().map(value).collect())
    }

    /// For a `batched` function, some points repeated until they are as many as the rows.
    fn padded<'b>(&self, points: &'b [f64], batched: bool) -> Cow<'b, [f64]> {
        if !batched || points.len() == self.x.len() {
            return Cow::Borrowed(points);
        }
        points.iter().cycle().take(self.x.len()).copied().collect()
    }

    fn failure(&self, i: usize, axis: usize, reason: &str) -> Error {
        let (point, value) = (row(self.x, self.d, i), self.values[i]);
        Error::Invalid(format!(
            "the numeric gradient cannot be found to 1% along axis {axis} at x = {point:?}, where \
             the value is {value:?}: {reason}, or give the gradient as a function"
        ))
    }
}

const NO_ROOM: &str = "too few steps along that axis stay in the box and the region, and have a \
                       finite value. Start away from corners";
const ROUNDED_AWAY: &str = "the value changes in stairs along that axis, so its slope has lost all \
                            its digits to rounding. Compute in float64, take large constants out \
                            of the value and of x";
const TOO_FEW_DIGITS: &str = "no step gives a steady slope, so the function jumps there, is noisy, \
                              or has lost too many digits to rounding. Compute in float64, take \
                              large constants out of the value and of x";
