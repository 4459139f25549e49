//! The scan: weigh the candidates, and draw one by the running total of their weights.
//!
//! A row on its own weighs them all. A tile of neighbouring rows weighs only the tiles near it.
//! For each candidate in a node that it passes by, the weight at the node's box is a ceiling.
//! The ceilings are then corrected by [`super::trials`].

use itertools::izip;
use pulp::{Simd, WithSimd};
use rand::{Rng, RngExt};

use super::pool::Pool;
use super::trials::{Drawn, Part, Trials, is_near};
use crate::numerics::column::{Column, LEAF, Vector};
use crate::numerics::kd_tree::ROOT;
use crate::numerics::math::Kernel;
use crate::numerics::simd;
use crate::numerics::tiles::{Tiles, Visitor, squared_distances};
use crate::random::Stream;

/// A node is passed by if, for each row, its ceiling is at most this many times the weight found
/// so far. A larger number means fewer nodes to test, and more trials.
const PASSABLE: f64 = 1.5;
/// A box is small if its diagonal costs less than this.
const SMALL_BOX: f64 = 4.0;
/// A row's reference moves before a weight can exceed this.
const HEAVIEST: f64 = 1e100;

/// Draws one of some points by weighing them all.
pub(super) fn draw_one(
    pool: &Pool,
    kernel: Kernel,
    own: u32,
    mut among: impl Iterator<Item = u32> + Clone,
    rng: &mut impl Rng,
) -> Option<u32> {
    let mut totals = pool.weights(kernel, own, among.clone());
    for k in 1..totals.len() {
        totals[k] += totals[k - 1];
    }
    let height = rng.random::<f64>() * totals.last()?;
    among.nth(totals.partition_point(|&total| total <= height))
}

/// Draws for one tile of rows after another.
pub(super) struct TileScan<'a> {
    candidates: &'a Tiles,
    kernel: Kernel,
    /// Between them, the parts hold every candidate once.
    parts: Vec<Part>,
    /// Each part's ceiling for each row. After the walk, their running totals.
    ceilings: Vec<Column>,
}

impl<'a> TileScan<'a> {
    /// There are at least two candidates.
    pub fn new(candidates: &'a Tiles, kernel: Kernel) -> Self {
        Self { candidates, kernel, parts: Vec::new(), ceilings: Vec::new() }
    }

    /// With each stream, draws a candidate other than itself for each row of a tile.
    pub fn draw(&mut self, rows: &Tiles, tile: usize, streams: &[Stream], drawn: &mut [Drawn]) {
        self.parts.clear();
        self.ceilings.clear();
        let (points, features) = (rows.points(tile), rows.columns.tile(tile, rows.tree.width));
        simd::run(Job { scan: self, points, features, streams, drawn });
    }
}

struct Job<'a, 'b> {
    scan: &'a mut TileScan<'b>,
    points: &'a [u32],
    features: &'a [Column],
    streams: &'a [Stream],
    drawn: &'a mut [Drawn],
}

impl WithSimd for Job<'_, '_> {
    type Output = ();

    /// In two and three dimensions, a copy of the code has no loops over the axes.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.features.len() {
            4 => self.run(simd, 4),
            6 => self.run(simd, 6),
            width => self.run(simd, width),
        }
    }
}

impl Job<'_, '_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, width: usize) {
        let TileScan { candidates, kernel, ref mut parts, ref mut ceilings } = *self.scan;
        let (len, from) = (self.points.len(), &self.features[..width]);
        let to_all = candidates.gaps(simd, from, ROOT).column;
        if !to_all.0.iter().any(|&squared| is_near(kernel, squared)) {
            return self.drawn.fill(Drawn::default());
        }
        let own = &std::array::from_fn(|lane| self.points[lane.min(len - 1)]);
        let (reference, found) = (Vector::splat(simd, f64::MAX), Vector::splat(simd, 0.0));
        let mut view =
            View { simd, candidates, kernel, own, from, parts, ceilings, reference, found };
        candidates.walk(simd, from, &mut view);

        let reference = view.reference.column;
        let mut total = Vector::splat(simd, 0.0);
        for ceiling in ceilings.iter_mut() {
            total = total + *ceiling;
            *ceiling = total.column;
        }
        let (reference, totals) = (&reference, &ceilings[..]);
        let trials = Trials { simd, candidates, kernel, own, from, reference, parts, totals };
        for (stream, drawn) in izip!(self.streams, self.drawn) {
            *drawn = trials.draw(len, &mut stream.generator(own[0].into()));
        }
    }
}

/// The candidates as one tile of rows sees them.
struct View<'a, S> {
    simd: S,
    candidates: &'a Tiles,
    kernel: Kernel,
    own: &'a [u32; LEAF],
    from: &'a [Column],
    parts: &'a mut Vec<Part>,
    ceilings: &'a mut Vec<Column>,
    /// The squared distance at which a row's weight is 1. It is that of a near candidate, so the
    /// weights cannot all underflow. It is finite, so that no difference from it is NaN.
    reference: Vector<S>,
    /// The weight that the parts so far are known to hold, to within 7%.
    found: Vector<S>,
}

impl<S: Simd> Visitor<S> for View<'_, S> {
    #[inline(always)]
    fn ceiling(&self, points: usize, gaps: Vector<S>) -> Vector<S> {
        self.ceiling_at(gaps) * points as f64
    }

    #[inline(always)]
    fn passable(&self) -> Vector<S> {
        self.found * PASSABLE
    }

    #[inline(always)]
    fn pass_by(&mut self, node: usize, ceiling: Column) {
        let Self { simd, candidates, kernel, from, .. } = *self;
        let places = candidates.tree.nodes[node].range();
        // In a dense swarm most weight is in nodes that are small beside the kernel. Without it,
        // the nodes entered would grow in number with the swarm.
        if kernel.cost(candidates.tree.nodes[node].squared_diagonal()) < SMALL_BOX {
            let least = self.ceiling_at(candidates.reaches(simd, from, node));
            self.found = least.mul_add(places.len() as f64, self.found);
        }
        self.parts.push(Part { first: places.start as u32, shares: places.len() as u32 });
        self.ceilings.push(ceiling);
    }

    #[inline(always)]
    fn visit(&mut self, tile: usize) {
        let (simd, points) = (self.simd, self.candidates.points(tile));
        let to = self.candidates.columns.tile(tile, self.from.len());
        let mut squared = [Column::ZERO; LEAF];
        squared_distances(simd, self.from, to, &mut squared);
        let mut nearest = least(simd, &squared);
        // A row's own point can only be where a distance is 0.
        if points.len() < LEAF || Vector::splat(simd, f64::MIN_POSITIVE).exceeds(nearest) {
            keep_others(self.own, points, &mut squared);
            nearest = least(simd, &squared);
        }
        if self.ceiling_at(nearest).exceeds(HEAVIEST) {
            self.move_reference(nearest.min(self.reference));
        }
        let mut ceiling = Vector::splat(simd, 0.0);
        for squared in &squared {
            ceiling = ceiling + self.ceiling_at(squared.load(simd));
        }
        self.found = self.found + ceiling;
        self.parts.push(Part { first: (tile * LEAF) as u32, shares: 0 });
        self.ceilings.push(ceiling.column);
    }
}

impl<S: Simd> View<'_, S> {
    #[inline(always)]
    fn ceiling_at(&self, squared: Vector<S>) -> Vector<S> {
        self.kernel.ceilings(squared - self.reference)
    }

    #[inline(always)]
    fn move_reference(&mut self, nearer: Vector<S>) {
        let mut factor = (self.reference - nearer).column;
        self.kernel.weigh(&mut factor.0);
        (self.reference, self.found) = (nearer, self.found * factor);
        for ceiling in self.ceilings.iter_mut() {
            *ceiling = (ceiling.load(self.simd) * factor).column;
        }
    }
}

/// Puts each row's own point, and the stand-ins of a tile that is not full, infinitely far away.
#[inline(always)]
fn keep_others(own: &[u32; LEAF], points: &[u32], squared: &mut [Column; LEAF]) {
    squared[points.len()..].fill(f64::INFINITY.into());
    for (squared, &point) in izip!(squared, points) {
        for (squared, &own) in izip!(&mut squared.0, own) {
            *squared = if own == point { f64::INFINITY } else { *squared };
        }
    }
}

#[inline(always)]
fn least<S: Simd>(simd: S, columns: &[Column; LEAF]) -> Vector<S> {
    let mut least = Vector::splat(simd, f64::INFINITY);
    for &column in columns {
        least = least.min(column);
    }
    least
}
