//! Distances in full precision, from a vector of points at a time.

use std::ops::Range;

use statlearn_compute::distance::{Panels, SquaredDifference, scan_panel};
use statlearn_compute::simd::{Simd, Vector, set_bits};
use statlearn_compute::{Frame, dispatch};
use statlearn_core::{Features, Float};

use super::nearest::Block;
use crate::kmeans::centers::Centers;

/// The points in a panel.
const WIDTH: usize = Panels::<f64>::WIDTH;
/// A panel's sums run in another order than those that define the assignment. Two that are within
/// this share of each other, or this amount where they underflow, are too close to call.
const RELATIVE_TIE: f64 = 1e-10;
const ABSOLUTE_TIE: f64 = 1e-300;

/// Labels a block from the panels of all the rows.
pub(super) fn label(rows: &Panels<f64>, block: &mut Block<'_>) {
    dispatch!(|simd| for offset in (0..block.labels.len()).step_by(WIDTH) {
        label_panel(simd, rows.panel((block.start + offset) / WIDTH), offset, block);
    });
}

#[inline(always)]
fn label_panel<S: Simd>(simd: S, panel: &[f64], offset: usize, block: &mut Block<'_>) {
    let centers = block.centers;
    let mut least = [f64::INFINITY; WIDTH];
    let mut second_least = [f64::INFINITY; WIDTH];
    // The bits of each label are kept in a float, on which no arithmetic is done.
    let mut labels = [0.0; WIDTH];
    scan_panel(
        simd,
        SquaredDifference,
        panel,
        centers.k(),
        #[inline(always)]
        |cluster| centers.get(cluster),
        #[inline(always)]
        |cluster, lane, distances| {
            let label = Vector::splat(simd, f64::from_bits(cluster as u64));
            let old_label = Vector::load(simd, &labels[lane..]);
            let old_least = Vector::load(simd, &least[lane..]);
            let old_second = Vector::load(simd, &second_least[lane..]);
            distances.lt(old_least).select(label, old_label).store(&mut labels[lane..]);
            distances.max(old_least).min(old_second).store(&mut second_least[lane..]);
            distances.min(old_least).store(&mut least[lane..]);
        },
    );
    let mut certain = 0;
    for lane in (0..WIDTH).step_by(Vector::<S, f64>::LANES) {
        let least = Vector::load(simd, &least[lane..]);
        let tie = least.mul_add(least.constant(1.0 + RELATIVE_TIE), least.constant(ABSOLUTE_TIE));
        certain |= u64::from(tie.lt(Vector::load(simd, &second_least[lane..])).bits()) << lane;
    }
    let mut codes = [0; WIDTH];
    for i in 0..WIDTH {
        codes[i] = labels[i].to_bits() as u32;
    }
    for i in set_bits(block.set_certain(simd, offset, codes, certain)) {
        block.set_candidates(offset + i, 0..centers.k());
    }
}

/// Writes each trial's squared distances from some whole panels into `lines`, from `start(trial)` on.
#[inline(always)]
pub(super) fn measure_trials<S: Simd>(
    simd: S,
    all_rows: &Panels<f64>,
    trials: &Centers,
    rows: Range<usize>,
    start: impl Fn(usize) -> usize,
    lines: &mut [f64],
) {
    for offset in (0..rows.len()).step_by(WIDTH) {
        scan_panel(
            simd,
            SquaredDifference,
            all_rows.panel((rows.start + offset) / WIDTH),
            trials.k(),
            #[inline(always)]
            |trial| trials.get(trial),
            #[inline(always)]
            |trial, lane, sums| sums.store(&mut lines[start(trial) + offset + lane..]),
        );
    }
}

/// Writes the distances of some dense rows from all the centers, one row after another.
pub(super) fn write_distances<T: Float>(
    x: Features<'_>,
    rows: Range<usize>,
    centers: &Panels<f64>,
    distances: &mut [T],
) {
    let k = centers.n_points();
    let p = centers.n_features();
    let count = rows.len();
    let mut values = vec![0.0; count * p];
    Frame::identity(p).pack_rows(x, rows, &mut values, p);
    dispatch!(|simd| for panel in 0..centers.n_panels() {
        scan_panel(
            simd,
            SquaredDifference,
            centers.panel(panel),
            count,
            #[inline(always)]
            |row| &values[row * p..],
            #[inline(always)]
            |row, lane, squares| {
                let first = panel * WIDTH + lane;
                if first < k {
                    let roots = squares.sqrt();
                    for (to, &root) in distances[row * k..][first..k].iter_mut().zip(roots.lanes())
                    {
                        *to = T::from_f64(root);
                    }
                }
            },
        );
    });
}
