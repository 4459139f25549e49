//! One number for each point of a tile, and arithmetic on them lane by lane.
//!
//! Code that branches between such short steps is beyond the compiler's vectorizer. So these
//! operations name their instructions, and those who use them run under [`super::simd::run`].

use std::ops::{Add, Index, Mul, Sub};

use pulp::Simd;

/// The most points in a tile, which is a leaf of the k-d tree.
pub const LEAF: usize = 16;

/// The numbers in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Column(pub [f64; LEAF]);

impl Column {
    pub const ZERO: Self = Self([0.0; LEAF]);

    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S) -> Vector<S> {
        Vector { simd, column: self }
    }
}

impl Index<usize> for Column {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl From<f64> for Column {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; LEAF])
    }
}

/// The numbers in the registers of an instruction set.
#[derive(Clone, Copy)]
pub struct Vector<S> {
    simd: S,
    pub column: Column,
}

impl<S> From<Vector<S>> for Column {
    #[inline(always)]
    fn from(vector: Vector<S>) -> Self {
        vector.column
    }
}

/// Applies an instruction to each register of a vector and those beside it in some columns.
macro_rules! registerwise {
    ($vector:expr, $instruction:ident, $($other:ident),*) => {{
        let mut result = $vector;
        $(let $other: Column = $other.into();)*
        for (k, own) in S::as_mut_simd_f64s(&mut result.column.0).0.iter_mut().enumerate() {
            *own = result.simd.$instruction(*own, $(S::as_simd_f64s(&$other.0).0[k]),*);
        }
        result
    }};
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Column::from(value).load(simd)
    }

    /// Instruction sets differ on NaN, here and in [`Self::max`].
    #[inline(always)]
    pub fn min(self, other: impl Into<Column>) -> Self {
        registerwise!(self, min_f64s, other)
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Column>) -> Self {
        registerwise!(self, max_f64s, other)
    }

    /// self·factor + term, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Into<Column>, term: impl Into<Column>) -> Self {
        registerwise!(self, mul_add_f64s, factor, term)
    }

    /// Applies a function without branches to each lane.
    #[inline(always)]
    pub fn map(mut self, function: impl Fn(f64) -> f64) -> Self {
        for value in &mut self.column.0 {
            *value = function(*value);
        }
        self
    }

    /// Whether some lane is above the other's.
    #[inline(always)]
    pub fn exceeds(self, other: impl Into<Column>) -> bool {
        let (other, mut any) = (other.into(), false);
        for lane in 0..LEAF {
            any |= self[lane] > other[lane];
        }
        any
    }
}

impl<S> Index<usize> for Vector<S> {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.column[lane]
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd, T: Into<Column>> $name<T> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                registerwise!(self, $instruction, other)
            }
        }
    };
}
operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);

/// The positions of the bits that are set, from the lowest up.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
