//! The squared distances of sparse rows from all centers at once, as ‖x‖² − 2x·c + ‖c‖².

use std::ops::Range;

use statlearn_compute::simd::{Aligned, SCALAR};
use statlearn_compute::{Interleaved, parallel};
use statlearn_core::{Sparse, Storage};

use super::nearest::Block;
use crate::kmeans::centers::Centers;
use crate::kmeans::points::{CANCELLED, Points, Row};

/// The rows that are multiplied at a time, so that their products stay in the cache.
const BAND: usize = 64;
/// The error of an expanded distance as a share of ‖x‖² + ‖c‖², for up to a million entries in a row.
const ERROR: f64 = 1e-10;

#[derive(Clone, Copy)]
pub(super) struct Expansion<'a> {
    matrix: Sparse<'a>,
    centers: &'a Centers,
    interleaved: &'a Interleaved,
    /// ‖c‖², for each center.
    center_norms: &'a [f64],
}

impl<'a> Expansion<'a> {
    pub fn new(points: &Points<'a>, centers: &'a Centers) -> Self {
        let Storage::Sparse(matrix) = points.x.storage() else {
            unreachable!("only sparse rows are given this route")
        };
        let interleaved = centers.interleaved();
        Self { matrix, centers, interleaved, center_norms: centers.squared_norms() }
    }

    /// Calls `visit(row, distances, ‖x‖²)` with distances that are within [`ERROR`].
    fn estimate(&self, rows: Range<usize>, mut visit: impl FnMut(usize, &mut [f64], f64)) {
        let stride = self.interleaved.stride();
        let mut products = Aligned::zeros(BAND.min(rows.len()) * stride);
        for rows in parallel::blocks(rows, BAND) {
            let products = &mut products[..rows.len() * stride];
            self.interleaved.multiply(self.matrix, rows.start, products);
            for (row, line) in rows.zip(products.chunks_exact_mut(stride)) {
                let line = &mut line[..self.center_norms.len()];
                let mut norm = 0.0;
                self.matrix.for_each_in(row, |_, value| norm += value * value);
                for (product, center_norm) in line.iter_mut().zip(self.center_norms) {
                    *product = (norm + center_norm) - 2.0 * *product;
                }
                visit(row, line, norm);
            }
        }
    }

    /// Calls `visit(row, distances)`, after measuring again those that cancelled or overflowed.
    pub fn distances(&self, rows: Range<usize>, mut visit: impl FnMut(usize, &[f64])) {
        self.estimate(rows, |row, distances, norm| {
            for (cluster, distance) in distances.iter_mut().enumerate() {
                let trusted = CANCELLED * (norm + self.center_norms[cluster])..f64::INFINITY;
                if !trusted.contains(distance) {
                    let row = Row::Sparse(&self.matrix, row);
                    *distance = row.squared_distance(SCALAR, self.centers, cluster);
                }
            }
            visit(row, distances);
        });
    }

    pub fn label(&self, block: &mut Block<'_>) {
        let start = block.start;
        self.estimate(block.rows(), |row, distances, norm| {
            let with_errors = || {
                let errors =
                    self.center_norms.iter().map(|center_norm| ERROR * (norm + center_norm));
                distances.iter().zip(errors)
            };
            // The nearest center is no farther than this.
            let mut upper = f64::INFINITY;
            for (distance, error) in with_errors() {
                upper = if distance + error < upper { distance + error } else { upper };
            }
            // A distance that overflowed to NaN is not beaten.
            let beaten = with_errors().map(|(distance, error)| distance - error > upper);
            let candidates = beaten.enumerate().filter(|(_, is_beaten)| !is_beaten);
            block.set_candidates(row - start, candidates.map(|(cluster, _)| cluster));
        });
    }
}
