//! The moment sums of several components, in one pass over the rows.

use std::ops::Range;
use std::sync::Mutex;

use statlearn_compute::simd::{Aligned, Simd, Vector, padded, prefetch, set_bits};
use statlearn_compute::{dispatch, gram, parallel};
use statlearn_core::{Monitor, Result};

use crate::mixture::components::moments::{MomentSums, Products, Weighting};
use crate::mixture::components::shape::Shape;
use crate::mixture::samples::Rows;

/// Rows that together hold less than this share of a component's weight are skipped.
const NEGLIGIBLE: f64 = 1e-12;
/// A block of about this many entries stays in the second-level cache while every component passes
/// over it. Its number of rows is in this range, to be worth its merges.
const BLOCK_ENTRIES: usize = 1 << 15;
const FEWEST_BLOCK_ROWS: usize = 2048;
const MOST_BLOCK_ROWS: usize = 8192;
/// A part of this many entries stays in the first-level cache while each vector of features has its turn.
const PART_ENTRIES: usize = 2048;
const FEWEST_PART_ROWS: usize = 16;
/// A pass over more rows or more features than these takes long enough to report its progress.
const QUICK_ROWS: usize = 1 << 16;
const QUICK_FEATURES: usize = 256;

pub(crate) fn moment_sums(
    rows: Rows<'_>,
    weightings: &[Weighting<'_>],
    products: Products,
    monitor: Monitor<'_>,
) -> Result<Vec<MomentSums>> {
    let n = rows.len();
    let p = rows.n_features();
    let of_block = |block: Range<usize>| {
        if n > QUICK_ROWS || p > QUICK_FEATURES {
            monitor.step("sample", block.start, Some(n))?;
        }
        // The components jump about in the block, but one read in order brings it in fastest.
        prefetch(rows.slice(block.clone()).values());
        let mut members = Members::default();
        let of_component = |weighting| {
            dispatch!(|simd| members.select(simd, weighting, block.clone()));
            match products {
                Products::Squares => Ok(members.sum_squares(rows, &weighting.origin)),
                Products::All => members.sum_all_products(rows, &weighting.origin),
            }
        };
        weightings.iter().map(of_component).collect::<Result<Vec<_>>>()
    };
    let merge = |left: Result<Vec<MomentSums>>, right: Result<Vec<MomentSums>>| {
        let mut left = left?;
        left.iter_mut().zip(&right?).for_each(|(sums, more)| sums.merge(more));
        Ok(left)
    };
    let length = (BLOCK_ENTRIES / p).clamp(FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS);
    parallel::reduce(n, length, of_block, merge)
}

/// The rows of a block that matter to one component, and the roots √s of their shares of its weight.
#[derive(Default)]
struct Members {
    rows: Vec<usize>,
    roots: Vec<f64>,
}

/// What becomes of the deviations √s·(x − origin), besides their sum.
enum Deviations<'a> {
    /// Their squares are added to this line.
    Squared(&'a mut [f64]),
    /// They are written to the rows of a tile, for the Gram kernel.
    Written { tile: &'a mut [f64], stride: usize },
}

impl Members {
    #[inline(always)]
    fn select<S: Simd>(&mut self, simd: S, weighting: &Weighting<'_>, block: Range<usize>) {
        let lanes = Vector::<S, f64>::LANES;
        let weights = weighting.weights;
        let least = Vector::splat(simd, weighting.total * NEGLIGIBLE / weights.len() as f64);
        self.rows.clear();
        self.rows.reserve(block.len());
        self.roots.clear();
        self.roots.reserve(block.len());
        for run in parallel::blocks(block, u64::BITS as usize) {
            let mut bits = 0;
            for (index, chunk) in weights[run.clone()].chunks(lanes).enumerate() {
                let matters = least.lt(Vector::load_partial(simd, chunk));
                bits |= u64::from(matters.bits()) << (index * lanes);
            }
            let n_before = self.rows.len();
            let mut offsets = set_bits(bits);
            // A range has a known length, which spares a check of the capacity for each row.
            let rows = (0..bits.count_ones()).map(|_| run.start + offsets.next().unwrap_or(0));
            self.rows.extend(rows);
            self.roots.extend(self.rows[n_before..].iter().map(|&row| weights[row]));
        }
        let unit = 1.0 / weighting.total;
        self.roots.iter_mut().for_each(|weight| *weight = (*weight * unit).sqrt());
    }

    fn sum_squares(&self, rows: Rows<'_>, origin: &[f64]) -> MomentSums {
        let p = origin.len();
        let mut buffer = Aligned::zeros(2 * padded::<f64>(p));
        let (sums, squares) = buffer.split_at_mut(padded::<f64>(p));
        let all = 0..self.rows.len();
        dispatch!(|simd| self.sum(simd, rows, origin, all, sums, Deviations::Squared(squares)));
        MomentSums {
            deviations: sums[..p].to_vec(),
            products: Shape::Diagonal(squares[..p].to_vec()),
        }
    }

    fn sum_all_products(&self, rows: Rows<'_>, origin: &[f64]) -> Result<MomentSums> {
        let p = origin.len();
        // The Gram kernel's tasks end in any order, so their sums are sorted before they are added.
        let parts = Mutex::new(Vec::new());
        let products = gram(self.rows.len(), p, &|members, tile, stride| {
            let first = members.start;
            let mut sums = Aligned::zeros(padded::<f64>(p));
            dispatch!(|simd| {
                self.sum(
                    simd,
                    rows,
                    origin,
                    members,
                    &mut sums,
                    Deviations::Written { tile, stride },
                )
            });
            parts.lock().expect("no task panics").push((first, sums));
            Ok(())
        })?;
        let mut parts = parts.into_inner().expect("no task panics");
        parts.sort_unstable_by_key(|(first, _)| *first);
        let deviations = (0..p).map(|j| parts.iter().map(|(_, sums)| sums[j]).sum()).collect();
        Ok(MomentSums { deviations, products: Shape::Full(products) })
    }

    /// Adds Σ s·(x − origin) over some of the members to `sums`.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        rows: Rows<'_>,
        origin: &[f64],
        members: Range<usize>,
        sums: &mut [f64],
        mut deviations: Deviations<'_>,
    ) {
        let lanes = Vector::<S, f64>::LANES;
        let p = origin.len();
        let in_pairs = p - p % (2 * lanes);
        for part in parallel::blocks(members.clone(), (PART_ENTRIES / p).max(FEWEST_PART_ROWS)) {
            let part = Part {
                values: rows.values(),
                origin,
                rows: &self.rows[part.clone()],
                roots: &self.roots[part.clone()],
                place: part.start - members.start,
            };
            for first in (0..in_pairs).step_by(2 * lanes) {
                part.add_features::<S, 2>(simd, first, sums, &mut deviations);
            }
            for first in (in_pairs..p).step_by(lanes) {
                part.add_features::<S, 1>(simd, first, sums, &mut deviations);
            }
        }
    }
}

/// Some members, of which the first has this `place` in the tile.
struct Part<'a> {
    values: &'a [f64],
    origin: &'a [f64],
    rows: &'a [usize],
    roots: &'a [f64],
    place: usize,
}

impl Part<'_> {
    /// Takes `N` vectors of features from `first` on. Only a single one may reach past the last feature.
    #[inline(always)]
    fn add_features<S: Simd, const N: usize>(
        &self,
        simd: S,
        first: usize,
        sums: &mut [f64],
        deviations: &mut Deviations<'_>,
    ) {
        let lanes = Vector::<S, f64>::LANES;
        let zero = Vector::<S, f64>::zero(simd);
        let p = self.origin.len();
        let is_feature = Vector::lane_numbers(simd).lt(zero.constant((p - first) as f64));
        let mut origin = [zero; N];
        for v in 0..N {
            origin[v] = Vector::load_partial(simd, &self.origin[first + v * lanes..]);
        }
        let (tile, stride, is_written) = match deviations {
            Deviations::Written { tile, stride } => {
                (&mut tile[self.place * *stride + first..], *stride, true)
            }
            Deviations::Squared(_) => (&mut [][..], 0, false),
        };
        let mut totals = [zero; N];
        let mut squares = [zero; N];
        for (place, (&row, &root)) in self.rows.iter().zip(self.roots).enumerate() {
            let root = Vector::splat(simd, root);
            let values = &self.values[row * p + first..];
            let values = if N == 1 { values } else { &values[..N * lanes] };
            let mut scaled = [zero; N];
            for v in 0..N {
                let deviation =
                    (Vector::load_partial(simd, &values[v * lanes..]) - origin[v]) * root;
                scaled[v] = if N == 1 { is_feature.select(deviation, zero) } else { deviation };
                totals[v] = scaled[v].mul_add(root, totals[v]);
            }
            if is_written {
                let line = &mut tile[place * stride..][..N * lanes];
                for v in 0..N {
                    scaled[v].store(&mut line[v * lanes..]);
                }
            } else {
                for v in 0..N {
                    squares[v] = scaled[v].mul_add(scaled[v], squares[v]);
                }
            }
        }
        for v in 0..N {
            totals[v].add_to(&mut sums[first + v * lanes..]);
            if let Deviations::Squared(line) = deviations {
                squares[v].add_to(&mut line[first + v * lanes..]);
            }
        }
    }
}
