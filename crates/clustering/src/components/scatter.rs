//! Weighted means and covariances of several components in one pass over the rows.

use std::ops::Range;
use std::sync::Mutex;

use statlearn_compute::simd::{Aligned, Simd, Vector, padded, prefetch, set_bits};
use statlearn_compute::{dispatch, gram, parallel};
use statlearn_core::{Monitor, Result};

use super::Rows;
use super::ellipsoid::Shape;

/// Rows that together hold less than this share of a component's weight are skipped.
const NEGLIGIBLE: f64 = 1e-12;

/// One component's weights, their positive total, and a point that is likely near its mean.
#[derive(Clone)]
pub(super) struct Weighting<'a> {
    pub weights: &'a [f64],
    pub total: f64,
    pub near: Vec<f64>,
}

impl<'a> Weighting<'a> {
    /// Without a `near` point, the heaviest row serves.
    pub fn new(rows: Rows<'_>, weights: &'a [f64], total: f64, near: Option<&[f64]>) -> Self {
        let heaviest =
            || (0..rows.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0);
        Self { weights, total, near: near.unwrap_or_else(|| rows.at(heaviest())).to_vec() }
    }
}

/// The mean and the covariance, divided by the total weight, under each weighting.
pub(super) fn moments(
    rows: Rows<'_>,
    weightings: &[Weighting<'_>],
    diagonal: bool,
    monitor: Monitor<'_>,
) -> Result<Vec<(Vec<f64>, Shape)>> {
    let mut all = moments_about(rows, weightings, diagonal, monitor)?;
    for (found, weighting) in all.iter_mut().zip(weightings) {
        // Squares about a point far from the mean cancel, so take them again about the mean.
        let mut weighting = weighting.clone();
        for _ in 0..3 {
            let cancels = |j: usize| {
                (found.0[j] - weighting.near[j]).powi(2) > 1e3 * found.1.entry(j, j).max(0.0)
            };
            if !(0..rows.n_features()).any(cancels) {
                break;
            }
            weighting.near.clone_from(&found.0);
            *found =
                moments_about(rows, std::slice::from_ref(&weighting), diagonal, monitor)?.remove(0);
        }
    }
    Ok(all)
}

fn moments_about(
    rows: Rows<'_>,
    weightings: &[Weighting<'_>],
    diagonal: bool,
    monitor: Monitor<'_>,
) -> Result<Vec<(Vec<f64>, Shape)>> {
    let (n, p) = (rows.len(), rows.n_features());
    let of_block = |block: Range<usize>| {
        if n > 1 << 16 || p > 256 {
            monitor.step("sample", block.start, Some(n))?;
        }
        let mut chosen = Chosen::default();
        // The components jump about in the block, but one read in order brings it in fastest.
        prefetch(rows.slice(block.clone()).values());
        let sums = |weighting| {
            dispatch!(|simd| chosen.fill(simd, weighting, block.clone()));
            chosen.sums(rows, &weighting.near, diagonal)
        };
        weightings.iter().map(sums).collect::<Result<Vec<_>>>()
    };
    let add = |left: Result<Vec<(Vec<f64>, Shape)>>, right: Result<Vec<(Vec<f64>, Shape)>>| {
        let mut left = left?;
        for ((sums, squares), (more_sums, more_squares)) in left.iter_mut().zip(right?) {
            sums.iter_mut().zip(more_sums).for_each(|(sum, more)| *sum += more);
            squares.map(|i, j, square| square + more_squares.entry(i, j));
        }
        Ok(left)
    };
    // A block stays in the second-level cache while every component passes over it.
    let mut all = parallel::reduce(n, ((1 << 15) / p).clamp(2048, 8192), of_block, add)?;
    for ((offsets, squares), weighting) in all.iter_mut().zip(weightings) {
        squares.map(|i, j, square| square - offsets[i] * offsets[j]);
        offsets.iter_mut().zip(&weighting.near).for_each(|(offset, near)| *offset += near);
    }
    Ok(all)
}

/// The rows of a block that matter to one component, and the roots of their shares of its weight.
#[derive(Default)]
struct Chosen {
    rows: Vec<usize>,
    roots: Vec<f64>,
}

impl Chosen {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, weighting: &Weighting<'_>, block: Range<usize>) {
        let (lanes, weights) = (Vector::<S, f64>::LANES, weighting.weights);
        let floor = Vector::splat(simd, weighting.total * NEGLIGIBLE / weights.len() as f64);
        self.rows.clear();
        self.rows.reserve(block.len());
        self.roots.clear();
        self.roots.reserve(block.len());
        for (run, first) in weights[block.clone()].chunks(64).zip(block.step_by(64)) {
            let mut bits = 0;
            for (index, chunk) in run.chunks(lanes).enumerate() {
                bits |= u64::from(floor.lt(Vector::load_partial(simd, chunk)).bits())
                    << (index * lanes);
            }
            let mut offsets = set_bits(bits);
            let (start, count) = (self.rows.len(), bits.count_ones());
            self.rows.extend((0..count).map(|_| first + offsets.next().unwrap_or(0)));
            self.roots.extend(self.rows[start..].iter().map(|&row| weights[row]));
        }
        let unit = 1.0 / weighting.total;
        self.roots.iter_mut().for_each(|weight| *weight = (*weight * unit).sqrt());
    }

    /// Σ s·(x − near) and Σ s·(x − near)(x − near)ᵀ, for the shares s.
    fn sums(&self, rows: Rows<'_>, near: &[f64], diagonal: bool) -> Result<(Vec<f64>, Shape)> {
        let (p, count) = (near.len(), self.rows.len());
        if diagonal {
            let mut sums = Aligned::zeros(2 * padded::<f64>(p));
            dispatch!(|simd| self.center::<_, true>(
                simd,
                rows,
                near,
                0..count,
                (&mut [], 0),
                &mut sums
            ));
            return Ok((
                sums[..p].to_vec(),
                Shape::Diagonal(sums[padded::<f64>(p)..][..p].to_vec()),
            ));
        }
        let parts = Mutex::new(Vec::new());
        let squares = gram(count, p, &|range, tile, stride| {
            let (first, mut sums) = (range.start, Aligned::zeros(2 * padded::<f64>(p)));
            dispatch!(|simd| self.center::<_, false>(
                simd,
                rows,
                near,
                range,
                (tile, stride),
                &mut sums
            ));
            parts
                .lock()
                .into_iter()
                .for_each(|mut parts| parts.push((first, std::mem::take(&mut sums))));
            Ok(())
        })?;
        let mut parts = parts.into_inner().unwrap_or_default();
        parts.sort_unstable_by_key(|part| part.0);
        Ok((
            (0..p).map(|j| parts.iter().map(|part| part.1[j]).sum()).collect(),
            Shape::Full(squares),
        ))
    }

    /// Adds up a line of `sums`. Adds up a second line of `SQUARES`, or else writes root·(x − near)
    /// to the rows of a tile.
    #[inline(always)]
    fn center<S: Simd, const SQUARES: bool>(
        &self,
        simd: S,
        rows: Rows<'_>,
        near: &[f64],
        range: Range<usize>,
        (tile, stride): (&mut [f64], usize),
        sums: &mut [f64],
    ) {
        let (lanes, zero, p) = (Vector::<S, f64>::LANES, Vector::zero(simd), near.len());
        let values = rows.values();
        // A few rows at a time stay in the first-level cache while each vector of features has its turn.
        for part in parallel::blocks(range.clone(), (2048 / p).max(16)) {
            for first in (0..p).step_by(lanes) {
                let center = Vector::load_partial(simd, &near[first..]);
                let inside = Vector::lane_numbers(simd).lt(zero.constant((p - first) as f64));
                let (mut sum, mut squares, mut to) =
                    (zero, zero, (part.start - range.start) * stride + first);
                for (&row, &root) in self.rows[part.clone()].iter().zip(&self.roots[part.clone()]) {
                    let (value, root) = (
                        Vector::load_partial(simd, &values[row * p + first..]),
                        Vector::splat(simd, root),
                    );
                    let gap = inside.select((value - center) * root, zero);
                    sum += gap * root;
                    if SQUARES {
                        squares += gap * gap;
                    } else {
                        gap.store(&mut tile[to..]);
                        to += stride;
                    }
                }
                sum.add_to(&mut sums[first..]);
                squares.add_to(&mut sums[padded::<f64>(p) + first..]);
            }
        }
    }
}
