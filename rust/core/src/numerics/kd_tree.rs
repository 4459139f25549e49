//! A balanced k-d tree. Each node holds a range of the sorted points, and knows their box.

use std::ops::Range;

use itertools::izip;

use super::column::LEAF;
use super::lanes::{LANES, squared_distance};
use super::math::{greater, lesser, rank};
use super::rows::row;
use super::simd::vectorized;
use crate::blocks::blocks;
use crate::error::Result;
use crate::threads::Threads;

/// The number of the node that holds all points.
pub const ROOT: usize = 0;
/// A subtree with at most this many points is built by one task.
const TASK: usize = 2048;

/// Where a node's points are divided.
#[derive(Clone, Copy)]
pub enum Split {
    /// In the middle.
    Halves,
    /// At the multiple of [`LEAF`] next to the middle, so that only the last leaf has room left.
    FullLeaves,
}

/// Nodes are numbered depth first, so those of a subtree are consecutive.
/// Some numbers are unused.
#[derive(Clone, Copy, Default)]
pub struct Node {
    start: u32,
    len: u32,
    children: [u32; 2],
    /// The axis across which it is divided.
    axis: u32,
    /// The squared diagonal of its box, roughly.
    diagonal: f32,
}

impl Node {
    /// Its points, as indices into [`KdTree::points`].
    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.len as usize <= LEAF
    }

    /// Its children's numbers: the one that is lower on the axis, and then the upper one.
    #[inline(always)]
    pub fn children(&self) -> [usize; 2] {
        [self.children[0] as usize, self.children[1] as usize]
    }

    #[inline(always)]
    pub fn axis(&self) -> usize {
        self.axis as usize
    }

    #[inline(always)]
    pub fn squared_diagonal(&self) -> f64 {
        self.diagonal.into()
    }
}

/// How many numbers are set aside for the nodes over so many points.
fn numbers(points: usize) -> usize {
    2 * points.div_ceil(LEAF).next_power_of_two() - 1
}

pub struct KdTree {
    pub width: usize,
    /// The points, leaf after leaf.
    pub points: Vec<u32>,
    pub nodes: Vec<Node>,
    /// The lower and then the upper corner of each node's box.
    boxes: Vec<f64>,
}

impl KdTree {
    /// Sorts some `points`, at least one, which are rows of `coordinates`.
    pub fn new(
        coordinates: &[f64],
        width: usize,
        mut points: Vec<u32>,
        split: Split,
        threads: &Threads,
    ) -> Result<Self> {
        let mut nodes = vec![Node::default(); numbers(points.len())];
        let mut boxes = vec![0.0; nodes.len() * 2 * width];
        let mut keys = vec![(0, 0); points.len()];
        let builder = Builder { coordinates, width, split };
        let mut level = vec![Subtree {
            number: ROOT,
            start: 0,
            points: &mut points,
            keys: &mut keys,
            nodes: &mut nodes,
            boxes: &mut boxes,
        }];
        while level[0].points.len() > TASK {
            let divided = threads.map(level, |subtree| Ok(builder.divide(subtree)))?;
            level = divided.into_iter().flatten().flatten().collect();
        }
        threads.for_each(level, |subtree| {
            builder.complete(subtree);
            Ok(())
        })?;
        Ok(Self { width, points, nodes, boxes })
    }

    /// The corners of a node's box. The caller repeats the width, which it may have as a constant.
    #[inline(always)]
    pub fn corners(&self, node: usize, width: usize) -> (&[f64], &[f64]) {
        row(&self.boxes, 2 * width, node).split_at(width)
    }
}

/// A node that is yet to be built, with its subtree's parts of the arrays.
struct Subtree<'a> {
    number: usize,
    start: usize,
    points: &'a mut [u32],
    /// Room for each point beside its rank along an axis.
    keys: &'a mut [(i64, u32)],
    nodes: &'a mut [Node],
    boxes: &'a mut [f64],
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    coordinates: &'a [f64],
    width: usize,
    split: Split,
}

impl Builder<'_> {
    fn complete(self, subtree: Subtree) {
        self.divide(subtree).into_iter().flatten().for_each(|child| self.complete(child));
    }

    /// Writes a node's box and, unless it is a leaf, divides its points across the longest side.
    fn divide(self, subtree: Subtree) -> Option<[Subtree; 2]> {
        let (Subtree { number, start, points, keys, nodes, boxes }, width) = (subtree, self.width);
        let (node, nodes) = nodes.split_first_mut()?;
        let (corners, boxes) = boxes.split_at_mut(2 * width);
        let (low, high) = corners.split_at_mut(width);
        self.bound(points, low, high);
        (node.start, node.len) = (start as u32, points.len() as u32);
        node.diagonal = squared_distance(low, high) as f32;
        if node.is_leaf() {
            return None;
        }
        let side = |axis: usize| high[axis] - low[axis];
        let axis = (0..width).max_by(|&a, &b| side(a).total_cmp(&side(b))).unwrap_or(0);
        for (key, &point) in izip!(&mut *keys, &*points) {
            *key = (rank(self.coordinates[point as usize * width + axis]), point);
        }
        let middle = match self.split {
            Split::Halves => points.len() / 2,
            Split::FullLeaves => (points.len() / 2).next_multiple_of(LEAF),
        };
        keys.select_nth_unstable_by_key(middle, |key| key.0);
        izip!(&mut *points, &*keys).for_each(|(point, key)| *point = key.1);

        let (lower, upper) = (number + 1, number + 1 + numbers(middle));
        (node.axis, node.children) = (axis as u32, [lower as u32, upper as u32]);
        let (points, keys) = (points.split_at_mut(middle), keys.split_at_mut(middle));
        let nodes = nodes.split_at_mut(upper - lower);
        let boxes = boxes.split_at_mut((upper - lower) * 2 * width);
        let child = |number, start, points, keys, nodes, boxes| Subtree {
            number,
            start,
            points,
            keys,
            nodes,
            boxes,
        };
        Some([
            child(lower, start, points.0, keys.0, nodes.0, boxes.0),
            child(upper, start + middle, points.1, keys.1, nodes.1, boxes.1),
        ])
    }

    /// Writes the corners of the smallest box around some points.
    fn bound(self, points: &[u32], low: &mut [f64], high: &mut [f64]) {
        let Self { coordinates, width, .. } = self;
        vectorized!(width, [1, 2, 3, 4, 6], {
            // Eight axes at a time, so that the extremes stay in registers.
            for axes in blocks(width, LANES) {
                let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
                for &point in points {
                    let values = &row(coordinates, width, point as usize)[axes.clone()];
                    for (least, most, &value) in izip!(&mut least, &mut most, values) {
                        (*least, *most) = (lesser(value, *least), greater(value, *most));
                    }
                }
                low[axes.clone()].copy_from_slice(&least[..axes.len()]);
                high[axes.clone()].copy_from_slice(&most[..axes.len()]);
            }
        });
    }
}
