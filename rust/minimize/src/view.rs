//! At which scale a run sees a variable.
//!
//! Bounds that span many decades do not tell where the minimum's scale lies, so runs see them in
//! different views. Other bounds are seen evenly, unless a run looks closely at a point near 0.
//!
//! A bound such as 1e-9 may be the smallest scale of interest, or only a guard that keeps the
//! function from 0. The best point tells which: unless it lies far down among the decades, the
//! bound counts as 0.

use itertools::Itertools;

use super::axis::{Axis, Variable};

/// Bounds are wide if the larger is more than this many times the smallest scale that they suggest.
const WIDE: f64 = 5e3;
/// Up to this many times, the user may well mean all of them, so no chart around a point hides any.
const PLAUSIBLE: f64 = 1e6;
/// A smaller bound than this stands for "positive", and is no scale of the problem.
const SMALLEST_SCALE: f64 = 1e-20;
/// A larger one stands for "no bound".
const LARGEST_SCALE: f64 = 1e20;
/// A variable is far down among the decades below this share of its ordinary size. If one in so
/// many is, the decades matter for all.
const FAR_DOWN: f64 = 0.005;
const FAR_DOWN_PART: usize = 4;
/// Within this factor of the bound, it presses on the bound.
const NEAR_BOUND: f64 = 2.0;
/// A chart around a point reaches this many times as far from 0 as the point is.
const SURROUNDINGS: f64 = 30.0;

/// The first scout sees wide bounds up to this multiple of their typical scale.
pub const FIRST_REACH: f64 = 10.0;

/// How a chart shows wide bounds.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// Evenly, if they are finite.
    Even,
    /// Logarithmically, from `below` times their smallest scale to `above` times their typical one.
    Decades { below: f64, above: f64 },
    /// As for the first scout, given the best point so far.
    First(Option<&'a [f64]>),
    /// All at this scale.
    Common(f64),
    /// Each at the scale of this point, unless that is below their smallest scale.
    Around(&'a [f64]),
    /// The same, with every bound that may be only a guard taken for 0.
    Unguarded(&'a [f64]),
    /// Each by the decades around this point, next to which any bounds may be wide.
    Close(&'a [f64]),
}

impl View<'_> {
    pub fn axes(self, variables: &[Variable]) -> Vec<Axis> {
        let mut scales = variables.iter().copied().map(Scales::new).collect_vec();
        match self {
            Self::First(Some(point)) | Self::Around(point) if !decades_matter(variables, point) => {
                scales.iter_mut().filter(|s| !s.is_far_down(point)).for_each(Scales::drop_guard);
            }
            Self::Unguarded(_) => scales.iter_mut().for_each(Scales::drop_guard),
            _ => {}
        }
        scales.into_iter().map(|scales| self.axis(scales)).collect()
    }

    fn axis(self, scales: Scales) -> Axis {
        let variable = scales.variable;
        let size = |point: &[f64]| point[variable.index].abs();
        match self {
            Self::Close(x) if size(x) > 0.0 && scales.spans(size(x), WIDE) => scales.close(size(x)),
            _ if !scales.spans(scales.smallest, WIDE) => Axis::linear(variable),
            Self::Even if scales.largest.is_finite() => Axis::linear(variable),
            Self::Even => scales.decades(1.0, WIDE),
            Self::Decades { below, above } => scales.decades(below, above),
            Self::First(_) => scales.decades(1.0, FIRST_REACH),
            Self::Common(scale) => scales.at(scale),
            Self::Around(x) | Self::Unguarded(x) => scales.around(size(x)),
            Self::Close(x) => scales.at(size(x).max(scales.smallest)),
        }
    }
}

/// Whether a good point lies far down toward enough of the bounds that may be only guards.
pub fn decades_matter(variables: &[Variable], point: &[f64]) -> bool {
    let guarded =
        variables.iter().copied().map(Scales::new).filter(Scales::may_guard).collect_vec();
    let far_down = guarded.iter().filter(|scales| scales.is_far_down(point)).count();
    far_down > 0 && FAR_DOWN_PART * far_down >= guarded.len()
}

/// If a bound may be only a guard, the value at this share of the way down to it, by decades.
pub fn toward_guard(variable: Variable, share: f64) -> Option<f64> {
    let scales = Scales::new(variable);
    let top = scales.ordinary();
    let size = top * libm::pow(scales.smallest / top, share);
    let signed = if variable.high > -variable.low { size } else { -size };
    scales.may_guard().then(|| signed.clamp(variable.low, variable.high))
}

/// The size that the bounds suggest for a variable near 0.
pub fn smallest_scale(variable: Variable) -> f64 {
    let scales = Scales::new(variable);
    scales.smallest.min(scales.largest)
}

/// The sizes that a variable's bounds suggest.
struct Scales {
    variable: Variable,
    /// Whether the bounds leave out 0.
    one_sign: bool,
    /// No unit is smaller than this.
    floor: f64,
    /// The size of the bound that is nearer to 0. If 0 is inside, it is at most 1.
    smallest: f64,
    largest: f64,
}

impl Scales {
    fn new(variable: Variable) -> Self {
        let Variable { low, high, integer, .. } = variable;
        let (nearer, largest) = (low.abs().min(high.abs()), low.abs().max(high.abs()));
        let one_sign = low > 0.0 || high < 0.0;
        let floor = if integer { 1.0 } else { SMALLEST_SCALE * largest.min(1.0) };
        let smallest = match nearer {
            0.0 => 1.0,
            _ if one_sign => nearer.max(floor),
            _ => nearer.clamp(floor, 1.0),
        };
        Self { variable, one_sign, floor, smallest, largest }
    }

    /// Whether the bound nearer to 0 may be only a guard.
    fn may_guard(&self) -> bool {
        self.smallest < 1.0 && self.spans(self.smallest, WIDE)
    }

    /// Takes that bound for 0, if it may be only a guard.
    fn drop_guard(&mut self) {
        if self.may_guard() {
            (self.one_sign, self.smallest) = (false, 1.0);
        }
    }

    /// The size that the variable would most likely have if that bound were 0.
    fn ordinary(&self) -> f64 {
        if self.spans(1.0, WIDE) { 1.0 } else { 0.5 * self.largest }
    }

    /// Whether the variable is far down among the decades. One that presses on its bound wants 0.
    fn is_far_down(&self, point: &[f64]) -> bool {
        let size = point[self.variable.index].abs();
        size > NEAR_BOUND * self.smallest && size < FAR_DOWN * self.ordinary()
    }

    /// Whether the bounds reach beyond `ratio` times `scale`.
    fn spans(&self, scale: f64, ratio: f64) -> bool {
        self.largest.is_infinite() || self.largest > ratio * scale
    }

    /// Bounds such as (1e-9, 1e3) were chosen decade by decade, and all of them are searched.
    fn are_deliberate(&self) -> bool {
        self.one_sign && self.largest < LARGEST_SCALE
    }

    fn decades(&self, below: f64, above: f64) -> Axis {
        let typical = self.smallest.max(1.0);
        let reach = if self.are_deliberate() { self.largest } else { above * typical };
        Axis::logarithmic(self.variable, (below * self.smallest).max(self.floor), reach)
    }

    /// An axis that is even up to `scale`.
    fn at(&self, scale: f64) -> Axis {
        let scale = scale.max(if self.one_sign { self.smallest } else { self.floor });
        if !self.spans(scale, SURROUNDINGS) {
            return Axis::linear(self.variable);
        }
        let plausible = !self.spans(self.smallest, PLAUSIBLE);
        let reach = if plausible { self.largest } else { SURROUNDINGS * scale };
        Axis::logarithmic(self.variable, scale, reach)
    }

    fn around(&self, size: f64) -> Axis {
        match (self.one_sign, self.are_deliberate()) {
            (_, true) if self.spans(size, SURROUNDINGS) => self.decades(1.0, WIDE),
            (true, false) => self.at(size.max(1.0)),
            _ => self.at(size.max(self.smallest)),
        }
    }

    fn close(&self, size: f64) -> Axis {
        let size = size.max(self.floor);
        Axis::logarithmic(self.variable, (size / WIDE).max(self.floor), SURROUNDINGS * size)
    }
}
