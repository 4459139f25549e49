//! The box, and the charts through which runs see it.
//!
//! A *point* has all the variables. Its *coordinates* in a chart have only the free ones.

use euclidean_gas_base::error::{Result, require};
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::axis::{Axis, Variable};
use super::view::{self, View};

/// The most variables that are not fixed. The polish's memory grows with their square.
pub const MAX_VARIABLES: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    /// A point with the values of the fixed variables.
    template: Vec<f64>,
    free: Vec<Variable>,
}

impl Space {
    pub fn new(bounds: &[(f64, f64)], integrality: &[bool]) -> Result<Self> {
        let (d, marks) = (bounds.len(), integrality.len());
        require!(d > 0, "bounds must have at least one (low, high) pair, got none");
        require!([0, d].contains(&marks), "integrality must have {d} entries, got {marks}");
        let (mut template, mut free) = (Vec::new(), Vec::new());
        for (index, &(low, high)) in bounds.iter().enumerate() {
            require!(
                low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY,
                "bounds[{index}] must hold a finite value, with low <= high, got ({low:?}, {high:?})"
            );
            let integer = integrality.get(index) == Some(&true);
            require!(
                !integer || low.ceil() <= high.floor(),
                "bounds[{index}] must hold an integer, as integrality asks, got ({low:?}, {high:?})"
            );
            let (low, high) = if integer { (low.ceil() + 0.0, high.floor()) } else { (low, high) };
            template.push(0f64.clamp(low, high));
            if 0.5 * high > 0.5 * low {
                free.push(Variable { index, low, high, integer });
            }
        }
        let count = free.len();
        require!(
            count <= MAX_VARIABLES,
            "bounds may leave at most {MAX_VARIABLES} variables free, got {count}"
        );
        Ok(Self { template, free })
    }

    pub fn variables(&self) -> usize {
        self.template.len()
    }

    pub fn free(&self) -> usize {
        self.free.len()
    }

    pub fn has_reals(&self) -> bool {
        self.free.iter().any(|variable| !variable.integer)
    }

    pub fn has_integers(&self) -> bool {
        self.free.iter().any(|variable| variable.integer)
    }

    /// The point of the box that is nearest to the origin.
    pub fn template(&self) -> &[f64] {
        &self.template
    }

    /// A point within the bounds, with its integers rounded and its fixed variables exact.
    pub fn rounded(&self, point: &[f64]) -> Vec<f64> {
        let mut rounded = self.template.clone();
        for &Variable { index, low, high, integer } in &self.free {
            let x = point[index];
            rounded[index] = if integer { x.round().clamp(low, high) + 0.0 } else { x };
        }
        rounded
    }

    pub fn is_at_infinity(&self, point: &[f64]) -> bool {
        self.free.iter().any(|variable| variable.is_at_infinity(point[variable.index]))
    }

    /// Whether charts around this point show the decades toward tiny bounds.
    pub fn decades_matter(&self, point: &[f64]) -> bool {
        view::decades_matter(&self.free, point)
    }

    pub fn chart(&self, view: View) -> Chart {
        Chart { template: self.template.clone(), axes: view.axes(&self.free) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chart {
    template: Vec<f64>,
    pub axes: Vec<Axis>,
}

impl Chart {
    /// The number of coordinates.
    pub fn d(&self) -> usize {
        self.axes.len()
    }

    pub fn has_reals(&self) -> bool {
        self.axes.iter().any(|axis| !axis.variable.integer)
    }

    /// The chart whose coordinates are the free variables themselves.
    pub fn plain(&self) -> Self {
        let axes = self.axes.iter().map(|axis| Axis::plain(axis.variable)).collect();
        Self { template: self.template.clone(), axes }
    }

    /// Appends the point that `coordinates` stand for.
    pub fn push_point(&self, coordinates: &[f64], points: &mut Vec<f64>) {
        let start = points.len();
        points.extend_from_slice(&self.template);
        for (axis, &t) in izip!(&self.axes, coordinates) {
            points[start + axis.variable.index] = axis.position(t);
        }
    }

    pub fn point(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut point = Vec::new();
        self.push_point(coordinates, &mut point);
        point
    }

    pub fn coordinates(&self, point: &[f64]) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.coordinate(point[axis.variable.index])).collect()
    }

    /// The largest difference between the coordinates of two points.
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let differences = izip!(self.coordinates(a), self.coordinates(b)).map(|(a, b)| a - b);
        differences.fold(0.0, |largest, difference| difference.abs().max(largest))
    }

    /// Turns a gradient with respect to the point into one with respect to its real coordinates.
    pub fn pull_back(&self, coordinates: &[f64], gradient: &[f64]) -> Vec<f64> {
        let chain = |(axis, &t): (&Axis, _)| match axis.variable {
            Variable { integer: true, .. } => 0.0,
            Variable { index, .. } => gradient[index] * axis.derivative(t),
        };
        izip!(&self.axes, coordinates).map(chain).collect()
    }
}
