//! The register tile behind every distance and kernel computation.

use statlearn_core::{Features, Result};

use crate::simd::{Aligned, Element, Simd, Vector};
use crate::{Frame, parallel};

/// What is summed over the features of two points.
pub trait Pairing: Copy {
    /// `sum` plus the term of one feature.
    fn add<S: Simd, T: Element>(
        a: Vector<S, T>,
        b: Vector<S, T>,
        sum: Vector<S, T>,
    ) -> Vector<S, T>;
}

macro_rules! pairing {
    ($(#[$doc:meta] $name:ident = |$a:ident, $b:ident, $sum:ident| $term:expr;)*) => {$(
        #[$doc]
        #[derive(Debug, Clone, Copy)]
        pub struct $name;

        impl Pairing for $name {
            #[inline(always)]
            fn add<S: Simd, T: Element>($a: Vector<S, T>, $b: Vector<S, T>, $sum: Vector<S, T>) -> Vector<S, T> {
                $term
            }
        }
    )*};
}

pairing! {
    /// Σ aⱼbⱼ. A squared distance expanded from it is off by about d·ε·(‖a‖ + ‖b‖)².
    Dot = |a, b, sum| a.mul_add(b, sum);
    /// Σ (aⱼ − bⱼ)², which does not cancel.
    SquaredDifference = |a, b, sum| (a - b).mul_add(a - b, sum);
    /// Σ |aⱼ − bⱼ|.
    AbsoluteDifference = |a, b, sum| (a - b).abs() + sum;
}

/// Points in panels of [`WIDTH`](Self::WIDTH), each panel stored one feature after another, so that
/// a vector load has a point in each lane. The last panel is filled up with zeros.
#[derive(Debug, Clone)]
pub struct Panels<T: Element> {
    values: Aligned<T>,
    n_points: usize,
    n_features: usize,
}

impl<T: Element> Panels<T> {
    /// The points in a panel: four of the widest vectors.
    pub const WIDTH: usize = 256 / size_of::<T>();

    /// Packs the rows of `x` as they are.
    pub fn plain(x: Features<'_>) -> Result<Self> {
        Self::new(x, &Frame::identity(x.n_columns()))
    }

    /// Packs the rows of `x` in the given coordinates.
    pub fn new(x: Features<'_>, frame: &Frame) -> Result<Self> {
        let (n_points, n_features) = x.shape();
        let padded = n_points.next_multiple_of(Self::WIDTH);
        let mut values = Aligned::try_zeros("a packed copy of x", padded, n_features)?;
        let size = (Self::WIDTH * n_features).max(1);
        parallel::for_each_chunk(
            &mut values,
            size * parallel::block_length(4 * size),
            |start, run| {
                for (index, panel) in run.chunks_exact_mut(size).enumerate() {
                    let first = (start / size + index) * Self::WIDTH;
                    frame.pack_columns(
                        x,
                        first..n_points.min(first + Self::WIDTH),
                        panel,
                        Self::WIDTH,
                    );
                }
            },
        );
        Ok(Self { values, n_points, n_features })
    }

    /// The number of points.
    #[inline(always)]
    pub fn n_points(&self) -> usize {
        self.n_points
    }

    /// The number of features.
    #[inline(always)]
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The number of panels.
    #[inline(always)]
    pub fn n_panels(&self) -> usize {
        self.n_points.div_ceil(Self::WIDTH)
    }

    /// One panel: feature j of its point i is at `j * WIDTH + i`.
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[T] {
        let size = Self::WIDTH * self.n_features;
        &self.values[index * size..][..size]
    }
}

/// Pairs each of `n_rows` points with each point of a panel, and hands the sums to `ending` while
/// they are still in registers.
///
/// `row(i)` gives the features of point i. `ending(i, lane, sums)` gets its sums with the panel's
/// points from `lane` on; for each `lane`, i ascends. Mark both closures `#[inline(always)]`.
#[inline(always)]
pub fn scan_panel<'a, S: Simd, T: Element, P: Pairing>(
    simd: S,
    pairing: P,
    panel: &[T],
    n_rows: usize,
    row: impl Fn(usize) -> &'a [T],
    ending: impl FnMut(usize, usize, Vector<S, T>),
) {
    scan_part_of_panel(simd, pairing, panel, Panels::<T>::WIDTH, n_rows, row, ending);
}

/// As [`scan_panel`], but it may leave out the panel's points after the first `n_points`.
#[inline(always)]
pub fn scan_part_of_panel<'a, S: Simd, T: Element, P: Pairing>(
    simd: S,
    _pairing: P,
    panel: &[T],
    n_points: usize,
    n_rows: usize,
    row: impl Fn(usize) -> &'a [T],
    mut ending: impl FnMut(usize, usize, Vector<S, T>),
) {
    if S::REGISTER_COUNT >= 32 {
        scan_strips::<S, T, P, 4>(simd, panel, n_points, n_rows, &row, &mut ending);
    } else {
        scan_strips::<S, T, P, 2>(simd, panel, n_points, n_rows, &row, &mut ending);
    }
}

#[inline(always)]
fn scan_strips<'a, S: Simd, T: Element, P: Pairing, const VECTORS: usize>(
    simd: S,
    panel: &[T],
    n_points: usize,
    n_rows: usize,
    row: &impl Fn(usize) -> &'a [T],
    ending: &mut impl FnMut(usize, usize, Vector<S, T>),
) {
    const ROWS: usize = 6;
    let whole = n_rows - n_rows % ROWS;
    for lane in (0..n_points.min(Panels::<T>::WIDTH)).step_by(VECTORS * Vector::<S, T>::LANES) {
        for first in (0..whole).step_by(ROWS) {
            scan_tile::<S, T, P, ROWS, VECTORS>(simd, panel, lane, first, row, ending);
        }
        for first in whole..n_rows {
            scan_tile::<S, T, P, 1, VECTORS>(simd, panel, lane, first, row, ending);
        }
    }
}

#[inline(always)]
fn scan_tile<'a, S: Simd, T: Element, P: Pairing, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    panel: &[T],
    lane: usize,
    first: usize,
    row: &impl Fn(usize) -> &'a [T],
    ending: &mut impl FnMut(usize, usize, Vector<S, T>),
) {
    let lanes = Vector::<S, T>::LANES;
    let width = Panels::<T>::WIDTH;
    let n_features = panel.len() / width;
    let mut rows: [&[T]; ROWS] = [&[]; ROWS];
    for r in 0..ROWS {
        rows[r] = &row(first + r)[..n_features];
    }
    let mut sums = [[Vector::zero(simd); VECTORS]; ROWS];
    for (feature, line) in (0..n_features).zip(panel.chunks_exact(width)) {
        let line = &line[lane..][..VECTORS * lanes];
        for r in 0..ROWS {
            let a = Vector::splat(simd, rows[r][feature]);
            for v in 0..VECTORS {
                sums[r][v] = P::add(a, Vector::load(simd, &line[v * lanes..]), sums[r][v]);
            }
        }
    }
    // A long ending is not unrolled. It indexes this copy, so that the loop above keeps registers.
    let finished = sums;
    for r in 0..ROWS {
        for v in 0..VECTORS {
            ending(first + r, lane + v * lanes, finished[r][v]);
        }
    }
}

/// The sum over the features of one pair of points. `b` must be as long as `a`.
#[inline(always)]
pub fn pair<S: Simd, T: Element, P: Pairing>(simd: S, _pairing: P, a: &[T], b: &[T]) -> T {
    let lanes = Vector::<S, T>::LANES;
    let a_runs = a.chunks_exact(2 * lanes);
    let b_runs = b[..a.len()].chunks_exact(2 * lanes);
    let a_rest = a_runs.remainder();
    let b_rest = b_runs.remainder();
    let mut even = Vector::zero(simd);
    let mut odd = Vector::zero(simd);
    for (a, b) in a_runs.zip(b_runs) {
        even = P::add(Vector::load(simd, a), Vector::load(simd, b), even);
        odd = P::add(Vector::load(simd, &a[lanes..]), Vector::load(simd, &b[lanes..]), odd);
    }
    for (a, b) in a_rest.chunks(lanes).zip(b_rest.chunks(lanes)) {
        even = P::add(Vector::load_partial(simd, a), Vector::load_partial(simd, b), even);
    }
    (even + odd).sum()
}
