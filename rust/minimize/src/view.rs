//! At which scale a run sees a variable.
//!
//! Bounds that span many decades do not tell where the minimum's scale lies, so runs see them in
//! different views. Other bounds are seen evenly, unless a run looks closely at a point near 0.

use super::axis::{Axis, Variable};

/// Bounds are wide if the larger is more than this many times the smallest scale that they suggest.
const WIDE: f64 = 5e3;
/// Up to this many times, the user may well mean all of them, so no chart around a point hides any.
const PLAUSIBLE: f64 = 1e6;
/// A smaller bound than this stands for "positive", and is no scale of the problem.
const SMALLEST_SCALE: f64 = 1e-20;
/// A larger one stands for "no bound".
const LARGEST_SCALE: f64 = 1e20;
/// A chart around a point reaches this many times as far from 0 as the point is.
const SURROUNDINGS: f64 = 30.0;

/// How a chart shows wide bounds.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// Evenly, if they are finite.
    Even,
    /// Logarithmically, from `below` times their smallest scale to `above` times their typical one.
    Decades { below: f64, above: f64 },
    /// All at this scale.
    Common(f64),
    /// Each at the scale of this point, unless that is below their smallest scale.
    Around(&'a [f64]),
    /// Each by the decades around this point, next to which any bounds may be wide.
    Close(&'a [f64]),
}

impl View<'_> {
    pub fn axis(self, variable: Variable) -> Axis {
        let scales = Scales::new(variable);
        let size = |point: &[f64]| point[variable.index].abs();
        match self {
            Self::Close(x) if size(x) > 0.0 && scales.spans(size(x), WIDE) => scales.close(size(x)),
            _ if !scales.spans(scales.smallest, WIDE) => Axis::linear(variable),
            Self::Even if scales.largest.is_finite() => Axis::linear(variable),
            Self::Even => scales.decades(1.0, WIDE),
            Self::Decades { below, above } => scales.decades(below, above),
            Self::Common(scale) => scales.at(scale),
            Self::Around(x) => scales.around(size(x)),
            Self::Close(x) => scales.at(size(x).max(scales.smallest)),
        }
    }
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
