//! The distances between some *rows* and some *columns*, both points, summed both ways and never stored.

use std::ops::Range;

use statlearn_compute::Frame;
use statlearn_compute::distance::{AbsoluteDifference, Dot, Panels, SquaredDifference, scan_panel};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::slices::dot_in;
use statlearn_core::{Features, Result};

/// The points in one panel.
pub(super) const WIDTH: usize = Panels::<f64>::WIDTH;
/// Up to this many features, differences cost no more than the roots that follow them. With more, squares
/// are expanded as ‖a‖² + ‖b‖² − 2a·b.
const FEW_FEATURES: usize = 6;
/// An expanded square under this fraction of ‖a‖² has lost ten bits, and is computed again by differences.
const CANCELLED: f64 = 1.0 / 1024.0;

/// Points packed in panels. They are centered on their mean, so that expanded squares seldom cancel.
pub(super) struct PackedColumns {
    pub frame: Frame,
    panels: Panels<f64>,
    squared_norms: Aligned<f64>,
    /// Each point's share of its cluster's weight, and 0 for the padding.
    shares: Aligned<f64>,
}

impl PackedColumns {
    pub fn new(x: Features<'_>, shares: &[f64]) -> Result<Self> {
        let mut sums = vec![0.0; x.n_columns()];
        x.for_each_stored(|_, feature, value| sums[feature] += value);
        let frame = Frame::shifted(sums.iter().map(|sum| sum / x.n_rows() as f64).collect());
        let panels = Panels::new(x, &frame)?;

        let padded_length = panels.n_panels() * WIDTH;
        let mut squared_norms: Aligned<f64> = Aligned::zeros(padded_length);
        for (index, norms) in squared_norms.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
            for feature in panels.panel(index).chunks(WIDTH) {
                for (norm, value) in norms.iter_mut().zip(feature) {
                    *norm += value * value;
                }
            }
        }
        let mut padded_shares = Aligned::zeros(padded_length);
        padded_shares[..shares.len()].copy_from_slice(shares);
        Ok(Self { frame, panels, squared_norms, shares: padded_shares })
    }

    pub fn n_panels(&self) -> usize {
        self.panels.n_panels()
    }
}

pub(super) struct DistanceTile<'a> {
    pub columns: &'a PackedColumns,
    /// One row after another, in the columns' frame.
    pub rows: &'a [f64],
    pub row_shares: &'a [f64],
    pub is_manhattan: bool,
    /// For each column, Σ distance × the row's share.
    pub column_sums: Vec<f64>,
}

impl DistanceTile<'_> {
    /// Adds to the sums of some panels' columns. Returns each row's Σ distance × the column's share.
    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, simd: S, panels: Range<usize>) -> Vec<f64> {
        let Self { columns, rows, row_shares, is_manhattan, .. } = *self;
        let n_rows = row_shares.len();
        let n_features = columns.panels.n_features();
        let row = |i: usize| &rows[i * n_features..][..n_features];
        // Iterators' `collect` is not inlined, so it would lose the wider instructions.
        let mut row_norms = vec![0.0; n_rows];
        for (i, norm) in row_norms.iter_mut().enumerate() {
            *norm = dot_in(simd, row(i), row(i));
        }
        let mut row_sums = vec![Vector::<S, f64>::zero(simd); n_rows];
        for index in panels {
            let panel = columns.panels.panel(index);
            let column_sums = &mut self.column_sums[index * WIDTH..][..WIDTH];
            let column_shares = &columns.shares[index * WIDTH..][..WIDTH];
            let column_norms = &columns.squared_norms[index * WIDTH..][..WIDTH];
            // Scans the panel with one pairing, whose `$sum` for row `$i` and the columns from `$j` on is
            // turned into their distances.
            macro_rules! scan {
                ($pairing:expr, |$i:ident, $j:ident, $sum:ident| $distance:expr) => {
                    scan_panel(
                        simd,
                        $pairing,
                        panel,
                        n_rows,
                        row,
                        #[inline(always)]
                        |$i, $j, $sum| {
                            let distance: Vector<S, f64> = $distance;
                            let shares = Vector::load(simd, &column_shares[$j..]);
                            row_sums[$i] = distance.mul_add(shares, row_sums[$i]);
                            let sums = &mut column_sums[$j..];
                            let row_share = distance.constant(row_shares[$i]);
                            distance.mul_add(row_share, Vector::load(simd, sums)).store(sums);
                        },
                    )
                };
            }
            if is_manhattan {
                scan!(AbsoluteDifference, |i, j, sum| sum);
            } else if n_features <= FEW_FEATURES {
                scan!(SquaredDifference, |i, j, square| square.sqrt());
            } else {
                scan!(Dot, |i, j, product| {
                    let row_norm = product.constant(row_norms[i]);
                    let both_norms = row_norm + Vector::load(simd, &column_norms[j..]);
                    let mut square = product.mul_add(product.constant(-2.0), both_norms);
                    if square.lt(row_norm * row_norm.constant(CANCELLED)).any() {
                        square = squares_by_differences(simd, row(i), &panel[j..]);
                    }
                    square.sqrt()
                });
            }
        }
        let mut totals = vec![0.0; n_rows];
        for (total, lanes) in totals.iter_mut().zip(row_sums) {
            *total = lanes.sum();
        }
        totals
    }
}

#[inline(always)]
fn squares_by_differences<S: Simd>(simd: S, row: &[f64], panel: &[f64]) -> Vector<S, f64> {
    std::hint::cold_path();
    let mut sum = Vector::zero(simd);
    for (&value, feature) in row.iter().zip(panel.chunks(WIDTH)) {
        let difference = Vector::splat(simd, value) - Vector::load(simd, feature);
        sum = difference.mul_add(difference, sum);
    }
    sum
}
