//! The squared distances of sparse rows from all centres at once, as ‖x‖² − 2x·c + ‖c‖².

use std::ops::Range;

use statlearn_compute::simd::{Aligned, SCALAR};
use statlearn_compute::{Interleaved, parallel};
use statlearn_core::{Sparse, Storage};

use super::centers::Centers;
use super::points::{Points, Row};

/// The rows that are multiplied at a time.
const BAND: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Expansion<'a> {
    matrix: Sparse<'a>,
    centers: &'a Centers,
    interleaved: &'a Interleaved,
    center_norms: &'a [f64],
}

impl<'a> Expansion<'a> {
    /// It is `None` for dense rows, and for too few entries to pay for interleaving the centres.
    pub fn new(points: &Points<'a>, centers: &'a Centers) -> Option<Self> {
        let Storage::Sparse(matrix) = points.x.storage() else { return None };
        (matrix.n_stored() > centers.n_features()).then(|| Self {
            matrix,
            centers,
            interleaved: centers.interleaved(),
            center_norms: centers.squared_norms(),
        })
    }

    /// Calls `visit(row, distances, ‖x‖²)`. The distances are off by a few ε·(‖x‖² + ‖c‖²).
    fn estimate(&self, rows: Range<usize>, mut visit: impl FnMut(usize, &mut [f64], f64)) {
        let stride = self.interleaved.stride();
        let mut products = Aligned::zeros(BAND.min(rows.len()) * stride);
        for rows in parallel::blocks(rows, BAND) {
            let products = &mut products[..rows.len() * stride];
            self.interleaved.multiply(self.matrix, rows.start, products);
            for (row, line) in rows.zip(products.chunks_exact_mut(stride)) {
                let (line, mut norm) = (&mut line[..self.center_norms.len()], 0.0);
                self.matrix.for_each_in(row, |_, value| norm += value * value);
                for (product, center_norm) in line.iter_mut().zip(self.center_norms) {
                    *product = (norm + center_norm) - 2.0 * *product;
                }
                visit(row, line, norm);
            }
        }
    }

    /// Calls `visit(row, distances)`, after measuring again those that cancelled.
    pub fn distances(&self, rows: Range<usize>, mut visit: impl FnMut(usize, &[f64])) {
        self.estimate(rows, |row, distances, norm| {
            for (cluster, distance) in distances.iter_mut().enumerate() {
                if !(1e-3 * (norm + self.center_norms[cluster])..f64::INFINITY).contains(distance) {
                    *distance =
                        self.centers.distance(SCALAR, Row::Sparse(&self.matrix, row), cluster);
                }
            }
            visit(row, distances);
        });
    }

    /// Calls `visit(row, clusters)` with the centres that can be the nearest.
    pub fn candidates(&self, rows: Range<usize>, mut visit: impl FnMut(usize, &[usize])) {
        let mut clusters = Vec::new();
        self.estimate(rows, |row, distances, norm| {
            let slacks =
                || self.center_norms.iter().map(|center_norm| 1e-10 * (norm + center_norm));
            let lower = |least: f64, value: f64| if value < least { value } else { least };
            let ceiling = distances
                .iter()
                .zip(slacks())
                .map(|(d, slack)| d + slack)
                .fold(f64::INFINITY, lower);
            clusters.clear();
            for (cluster, (distance, slack)) in distances.iter().zip(slacks()).enumerate() {
                // A distance that overflowed to NaN stays a candidate.
                let is_beaten = distance - slack > ceiling;
                clusters.extend((!is_beaten).then_some(cluster));
            }
            visit(row, &clusters);
        });
    }
}
