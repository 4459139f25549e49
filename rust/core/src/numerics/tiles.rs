//! Points in tiles of sixteen neighbours, and a walk from one such tile through the others.
//!
//! A tile is a leaf of a k-d tree, stored by columns. Its points take one lane each, so all that a
//! walk asks about a node is answered for the whole tile in a few vector operations.

use std::ops::Range;

use itertools::izip;
use pulp::Simd;

use super::column::{Column, LEAF, Vector, set_bits};
use super::kd_tree::{KdTree, ROOT, Split};
use super::rows::{look_ahead, row};
use crate::error::Result;
use crate::threads::Threads;

const TILES_A_CHUNK: usize = 64;
/// The most nodes that a walk tests together.
const BATCH: usize = 16;

/// What a walk does. Every tile is either visited, or lies in one node that is passed by.
pub trait Visitor<S> {
    /// A bound on what so many points add to each lane, given the squared distances to their box.
    fn ceiling(&self, points: usize, gaps: Vector<S>) -> Vector<S>;

    /// A node is passed by if no lane of its ceiling is above this.
    fn passable(&self) -> Vector<S>;

    fn pass_by(&mut self, node: usize, ceiling: Column);

    fn visit(&mut self, tile: usize);
}

pub struct Tiles {
    pub tree: KdTree,
    pub columns: Columns,
}

impl Tiles {
    /// Sorts some `points`, at least one, which are rows of `coordinates`.
    pub fn new(
        coordinates: &[f64],
        width: usize,
        points: Vec<u32>,
        threads: &Threads,
    ) -> Result<Self> {
        let tree = KdTree::new(coordinates, width, points, Split::FullLeaves, threads)?;
        let columns = Columns::new(coordinates, width, &tree.points, threads)?;
        Ok(Self { tree, columns })
    }

    pub fn count(&self) -> usize {
        self.tree.points.len().div_ceil(LEAF)
    }

    /// The points of a tile. Only the last can have fewer than [`LEAF`].
    #[inline(always)]
    pub fn points(&self, tile: usize) -> &[u32] {
        let rest = &self.tree.points[tile * LEAF..];
        &rest[..rest.len().min(LEAF)]
    }

    /// The number of walks in a task: few enough to end within some tens of milliseconds, even if
    /// they visit every tile.
    pub fn walks_a_task(&self) -> usize {
        ((1 << 26) / (self.tree.points.len() * self.tree.width)).clamp(1, 16)
    }

    /// The tiles of a node.
    #[inline(always)]
    fn of_node(&self, node: usize) -> Range<usize> {
        let points = self.tree.nodes[node].range();
        points.start / LEAF..points.end.div_ceil(LEAF)
    }

    /// Walks through the tree, on the whole from the nodes near `from` to those far from it.
    #[inline(always)]
    pub fn walk<S: Simd>(&self, simd: S, from: &[Column], visitor: &mut impl Visitor<S>) {
        // With many axes, a small node is so seldom passed by that testing its tiles does not pay.
        let most_tiles = (from.len() / 4).saturating_sub(1).clamp(1, 16);
        let places = |node: usize| self.tree.nodes[node].range();
        let is_small = |node: usize| places(node).len() <= most_tiles * LEAF;
        let (mut stack, mut home) = (Vec::with_capacity(8 * BATCH), ROOT);
        while !is_small(home) {
            let (near, far) = self.children(home, from);
            stack.push(far);
            home = near;
        }
        let (mut batch, mut ceilings) = ([home; BATCH], [Column::ZERO; BATCH]);
        // Bit k stands for the node k places from the end of the batch.
        let (mut size, mut to_visit) = (1, 1);
        loop {
            for k in set_bits(to_visit) {
                for tile in self.of_node(batch[size - 1 - k]) {
                    visitor.visit(tile);
                }
            }
            if stack.is_empty() {
                return;
            }
            // Whether a node is entered is unpredictable, so a whole batch is tested before any
            // branch depends on it. The first batches are short, while the visitor knows little.
            size = (size + 1).min(BATCH).min(stack.len());
            let (first, mut entered, mut small) = (stack.len() - size, 0u32, 0u32);
            let passable = visitor.passable();
            for (k, &node) in stack[first..].iter().enumerate() {
                let ceiling = visitor.ceiling(places(node).len(), self.gaps(simd, from, node));
                (batch[k], ceilings[k]) = (node, ceiling.column);
                entered |= u32::from(ceiling.exceeds(passable)) << k;
                small |= u32::from(is_small(node)) << k;
            }
            stack.truncate(first);
            for k in set_bits(!entered & ((1 << size) - 1)) {
                visitor.pass_by(batch[k], ceilings[k]);
            }
            for k in set_bits(entered & !small) {
                let (near, far) = self.children(batch[k], from);
                stack.push(far);
                stack.push(near);
            }
            to_visit = (entered & small).reverse_bits() >> (32 - size);
        }
    }

    /// A node's children, the one on the side of the first point of `from` first.
    #[inline(always)]
    fn children(&self, node: usize, from: &[Column]) -> (usize, usize) {
        let node = &self.tree.nodes[node];
        let ([lower, upper], axis) = (node.children(), node.axis());
        let (low, _) = self.tree.corners(upper, from.len());
        let near = std::hint::select_unpredictable(from[axis][0] < low[axis], lower, upper);
        (near, lower + upper - near)
    }

    /// The squared distances to a node's box. Rounding is monotonic, so no result of
    /// [`squared_distances`] in the box is below them.
    #[inline(always)]
    pub fn gaps<S: Simd>(&self, simd: S, from: &[Column], node: usize) -> Vector<S> {
        let (low, high) = self.tree.corners(node, from.len());
        let mut gaps = Vector::splat(simd, -0.0);
        for (column, &low, &high) in izip!(from, low, high) {
            let gap = column.load(simd).max(low).min(high) - *column;
            gaps = gap.mul_add(gap, gaps);
        }
        gaps
    }

    /// The squared distances to the farthest corner of a node's box.
    #[inline(always)]
    pub fn reaches<S: Simd>(&self, simd: S, from: &[Column], node: usize) -> Vector<S> {
        let (low, high) = self.tree.corners(node, from.len());
        let mut reaches = Vector::splat(simd, -0.0);
        for (column, &low, &high) in izip!(from, low, high) {
            let reach = (column.load(simd) - low).max(Vector::splat(simd, high) - *column);
            reaches = reach.mul_add(reach, reaches);
        }
        reaches
    }
}

/// Some rows by columns, tile after tile. The last point stands in for those that its tile lacks.
pub struct Columns {
    /// Each chunk is allocated and written by the same thread.
    chunks: Vec<Vec<Column>>,
}

impl Columns {
    pub fn new(rows: &[f64], width: usize, points: &[u32], threads: &Threads) -> Result<Self> {
        let chunks = threads.map(points.chunks(TILES_A_CHUNK * LEAF), |points| {
            let mut columns = vec![Column::ZERO; points.len().div_ceil(LEAF) * width];
            for k in 0..points.len().next_multiple_of(LEAF) {
                look_ahead(rows, width, points, k);
                let values = row(rows, width, points[k.min(points.len() - 1)] as usize);
                for (column, &value) in izip!(&mut columns[k / LEAF * width..], values) {
                    column.0[k % LEAF] = value;
                }
            }
            Ok(columns)
        })?;
        Ok(Self { chunks })
    }

    /// The columns of a tile. The caller repeats the width, which it may have as a constant.
    #[inline(always)]
    pub fn tile(&self, tile: usize, width: usize) -> &[Column] {
        &self.chunks[tile / TILES_A_CHUNK][tile % TILES_A_CHUNK * width..][..width]
    }
}

/// Writes a column for each point of `to`: its squared distances from the points of `from`.
#[inline(always)]
pub fn squared_distances<S: Simd>(
    simd: S,
    from: &[Column],
    to: &[Column],
    out: &mut [Column; LEAF],
) {
    // Four points at a time fill the registers with independent sums.
    for (group, out) in out.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let mut sums = [Vector::splat(simd, -0.0); 4];
        for (from, to) in izip!(from, to) {
            for k in 0..4 {
                let difference = from.load(simd) - to[4 * group + k];
                sums[k] = difference.mul_add(difference, sums[k]);
            }
        }
        for k in 0..4 {
            out[k] = sums[k].column;
        }
    }
}
