//! One pass that shifts, checks and multiplies out a chunk of rows.

use faer::Mat;
use statlearn_compute::{ByRows, Frame, dispatch, gram, sparse_gram};
use statlearn_core::{Features, Monitor, Result, Sparse, Storage, check};

use super::{Moments, origin};

/// A sparse product costs about as much as this many dense ones.
const SPARSE_COST: usize = 40;

/// Rows with their optional targets and weights, whose lengths and weights have been checked.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// The features.
    pub x: Features<'a>,
    /// A target for each row.
    pub y: Option<&'a [f64]>,
    /// A weight for each row, at least 0 and not all 0.
    pub weights: Option<&'a [f64]>,
    /// Where progress goes.
    pub monitor: Monitor<'a>,
}

impl Rows<'_> {
    /// The moments of these rows, of which there must be at least one.
    pub fn moments(&self) -> Result<Moments> {
        let (n, p) = self.x.shape();
        let by_rows = ByRows::new(self.x)?;
        let rows = Rows { x: by_rows.view(), ..*self };
        let sample = origin::sample_rows(n, self.weights);
        let mut start = origin::guess(self.x, &sample);
        start.extend(self.y.map(|y| origin::rough_mean(&sample, |row| y[row])));
        let (width, mut attempts) = (start.len(), 0);
        loop {
            attempts += 1;
            let mut products = rows.products_about(&start)?;
            if !(0..width).all(|j| products[(j, j)].is_finite()) {
                check::finite("y", self.y.unwrap_or_default())?;
                return Err(self.x.non_finite_error());
            }
            let total_weight = self.weights.map_or(n as f64, statlearn_compute::slices::sum);
            let squares: Vec<f64> = (0..width).map(|j| products[(j, j)]).collect();
            let drift: Vec<f64> = (0..width).map(|j| products[(j, width)] / total_weight).collect();
            products.truncate(width, width);
            super::add_outer(&mut products, -total_weight, &drift);
            (0..width).for_each(|j| products[(j, j)] = products[(j, j)].max(0.0));
            if attempts < 3
                && origin::improve(&mut start, &drift, |j| products[(j, j)] / total_weight)
            {
                continue;
            }
            origin::check_underflow(rows.x, self.weights, &start, |j| squares[j])?;
            if let Some(y) = self.y {
                origin::check_underflow(Features::column(y), self.weights, &start[p..], |_| {
                    squares[p]
                })
                .map_err(|_| origin::too_small("y"))?;
            }
            let (has_target, precision) = (self.y.is_some(), origin::precision_of(self.x));
            return Ok(Moments {
                total_weight,
                has_target,
                precision,
                origin: start,
                drift,
                products,
            });
        }
    }

    /// The weighted Gram matrix of [x − origin, y − origin, 1].
    fn products_about(&self, origin: &[f64]) -> Result<Mat<f64>> {
        let ((n, p), width) = (self.x.shape(), origin.len() + 1);
        if let Storage::Sparse(sparse) = self.x.storage() {
            let work: usize = (0..n).map(|row| (sparse.n_stored_in(row) + 2).pow(2)).sum();
            if work.saturating_mul(SPARSE_COST) < n.saturating_mul(width.saturating_mul(width)) {
                return self.sparse_products(sparse, origin, work);
            }
        }
        let frame = Frame::shifted(origin[..p].to_vec());
        gram(n, width, &|rows, tile, stride| {
            self.monitor.step("row", rows.start, Some(n))?;
            frame.pack_rows(self.x, rows.clone(), tile, stride);
            dispatch!(|_simd| {
                let (y, y_origin) =
                    self.y.map_or((&[][..], 0.0), |y| (&y[rows.clone()], origin[p]));
                for (line, y) in tile.chunks_exact_mut(stride).zip(y) {
                    line[p] = y - y_origin;
                }
                for line in tile.chunks_exact_mut(stride) {
                    line[width - 1] = 1.0;
                }
                let weights = self.weights.map_or(&[][..], |weights| &weights[rows]);
                for (line, weight) in tile.chunks_exact_mut(stride).zip(weights) {
                    let root = weight.sqrt();
                    for value in line {
                        *value *= root;
                    }
                }
            });
            Ok(())
        })
    }

    fn sparse_products(&self, sparse: Sparse<'_>, origin: &[f64], work: usize) -> Result<Mat<f64>> {
        let (n, p) = self.x.shape();
        let shifted: Vec<usize> = (0..p).filter(|&j| origin[j] != 0.0).collect();

        sparse_gram(n, origin.len() + 1, work, self.monitor, &|row, entries| {
            entries.extend(shifted.iter().map(|&j| (j, -origin[j])));
            sparse.for_each_in(row, |j, value| match shifted.binary_search(&j) {
                Ok(position) => entries[position].1 += value,
                Err(_) => entries.push((j, value)),
            });
            entries.extend(self.y.map(|y| (p, y[row] - origin[p])));
            entries.push((origin.len(), 1.0));
            let root = self.weights.map_or(1.0, |weights| weights[row].sqrt());
            entries.iter_mut().for_each(|entry| entry.1 *= root);
        })
    }
}
