//! Each cluster's sums about its centre, kept up to date as rows move.

use statlearn_compute::simd::{Aligned, Simd, Vector, lanes, padded};
use statlearn_compute::slices::add_scaled;
use statlearn_compute::{dispatch, parallel};

use super::centers::Centers;
use super::nearest::{Move, NONE};
use super::points::{Points, Row};

/// A running total that has shrunk to this share of its peak has lost too many digits.
const WORN: f64 = 1e-4;

#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    /// Each cluster's weight, and the most that each has had; then each one's Σ w·(x − c), in whole
    /// cache lines.
    sums: Aligned<f64>,
    k: usize,
    /// Σ w·‖x − c‖².
    pub inertia: f64,
    peak_inertia: f64,
}

impl Tally {
    fn empty(centers: &Centers) -> Self {
        let sums = Aligned::zeros(
            padded::<f64>(2 * centers.k()) + centers.k() * padded::<f64>(centers.n_features()),
        );
        Self { sums, k: centers.k(), inertia: 0.0, peak_inertia: 0.0 }
    }

    /// Counts every row afresh.
    pub fn new(points: &Points<'_>, centers: &Centers, labels: &[u32]) -> Self {
        let mut tally =
            Self::of(points, centers, labels.len(), |row| (row, points.weight(row), NONE), labels);
        tally.note_peaks();
        tally
    }

    pub fn weights(&self) -> &[f64] {
        &self.sums[..self.k]
    }

    pub fn weights_mut(&mut self) -> &mut [f64] {
        &mut self.sums[..self.k]
    }

    /// The weights and the offsets.
    #[inline(always)]
    fn parts(&mut self) -> (&mut [f64], &mut [f64]) {
        let (weights, offsets) = self.sums.split_at_mut(padded::<f64>(2 * self.k));
        (&mut weights[..self.k], offsets)
    }

    /// Takes account of rows that have moved to their present labels.
    pub fn apply(
        &mut self,
        points: &Points<'_>,
        centers: &Centers,
        labels: &[u32],
        moves: &[Move],
    ) {
        // A move costs two entries, and a jump through memory.
        if 2 * moves.len() > labels.len() {
            *self = Self::new(points, centers, labels);
        } else if !moves.is_empty() {
            let entry = |i: usize| {
                (moves[i].row as usize, points.weight(moves[i].row as usize), moves[i].from)
            };
            self.update(&Self::of(points, centers, moves.len(), entry, labels));
        }
    }

    /// Takes account of rows whose weights have gained these amounts.
    pub fn reweigh(
        &mut self,
        points: &Points<'_>,
        centers: &Centers,
        labels: &[u32],
        gains: &[(usize, f64)],
    ) {
        self.update(&Self::of(
            points,
            centers,
            gains.len(),
            |i| (gains[i].0, gains[i].1, NONE),
            labels,
        ));
    }

    fn update(&mut self, change: &Self) {
        self.absorb(change);
        self.note_peaks();
    }

    fn note_peaks(&mut self) {
        let (weights, peaks) = self.sums.split_at_mut(self.k);
        peaks.iter_mut().zip(weights).for_each(|(peak, now)| *peak = now.max(*peak));
        self.peak_inertia = self.peak_inertia.max(self.inertia);
    }

    /// Whether the sums should be counted afresh.
    pub fn is_worn(&self) -> bool {
        self.inertia < WORN * self.peak_inertia
            || self.weights().iter().zip(&self.sums[self.k..]).any(|(&now, peak)| now < WORN * peak)
    }

    /// Moves each centre to the mean of its rows, and returns the inertia that this gains.
    pub fn recenter(&mut self, centers: &mut Centers) -> f64 {
        let (stride, (weights, offsets)) = (padded::<f64>(centers.n_features()), self.parts());
        let gain = dispatch!(|simd| {
            let (lanes, mut gain) = (lanes(simd), Vector::zero(simd));
            for cluster in (0..weights.len()).filter(|&cluster| weights[cluster] > 0.0) {
                let weight = Vector::splat(simd, weights[cluster]);
                let offsets = offsets[cluster * stride..].chunks_exact_mut(lanes);
                for (center, offsets) in centers.get_mut(cluster).chunks_mut(lanes).zip(offsets) {
                    let (position, offset) =
                        (Vector::load_partial(simd, center), Vector::load(simd, offsets));
                    let moved = position + offset / weight;
                    // What the centre's rounding leaves over stays in the offset.
                    let left = offset - weight * (moved - position);
                    gain += (moved - position) * (offset + left);
                    moved.store_partial(center);
                    left.store(offsets);
                }
            }
            gain.sum()
        });
        self.inertia -= gain;
        gain
    }

    /// The sums of `count` entries: each a row, its weight, and any cluster that it has left.
    fn of(
        points: &Points<'_>,
        centers: &Centers,
        count: usize,
        entry: impl Fn(usize) -> (usize, f64, u32) + Sync,
        labels: &[u32],
    ) -> Self {
        let size = centers.as_mat().shape();
        let work = points.row_work(16);
        // Each block has sums of its own, which must cost far less than filling them.
        let block = parallel::block_length(work).max(32 * size.0 * size.1 / work).max(count / 16);
        let sum_block = |range: std::ops::Range<usize>| {
            let mut tally = Self::empty(centers);
            dispatch!(|simd| {
                let (mut inertia, (weights, offsets)) = (Vector::zero(simd), tally.parts());
                points.visit(
                    range.len(),
                    |i| entry(range.start + i).0,
                    #[inline(always)]
                    |i, values| {
                        let (row, weight, from) = entry(range.start + i);
                        if weight != 0.0 {
                            inertia += add(
                                simd,
                                (weights, offsets),
                                centers,
                                values,
                                labels[row] as usize,
                                weight,
                            );
                            if from != NONE {
                                inertia += add(
                                    simd,
                                    (weights, offsets),
                                    centers,
                                    values,
                                    from as usize,
                                    -weight,
                                );
                            }
                        }
                    },
                );
                tally.inertia = inertia.sum();
            });
            tally
        };
        let mut tally = parallel::reduce(count, block, sum_block, |mut left, right| {
            left.absorb(&right);
            left
        });
        if points.x.is_sparse() {
            let (weights, offsets) = tally.parts();
            for (cluster, offsets) in offsets.chunks_mut(padded::<f64>(size.1)).enumerate() {
                add_scaled(&mut offsets[..size.1], -weights[cluster], centers.get(cluster));
            }
        }
        tally
    }

    fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.sums, 1.0, &other.sums);
        self.inertia += other.inertia;
    }
}

/// Adds one row, and returns terms that sum to its inertia. A sparse row is added as it is, and
/// the centre is subtracted afterwards.
#[inline(always)]
fn add<S: Simd>(
    simd: S,
    (weights, offsets): (&mut [f64], &mut [f64]),
    centers: &Centers,
    row: Row<'_>,
    cluster: usize,
    weight: f64,
) -> Vector<S, f64> {
    let (lanes, stride) = (Vector::<S, f64>::LANES, padded::<f64>(centers.n_features()));
    let offsets = &mut offsets[cluster * stride..][..stride];
    weights[cluster] += weight;
    let (factor, mut squares) = (Vector::splat(simd, weight), Vector::zero(simd));
    match row {
        Row::Dense(values) => {
            let center = &centers.get(cluster)[..values.len()];
            let mut first = 0;
            while first < values.len() {
                let gap = Vector::load_partial(simd, &values[first..])
                    - Vector::load_partial(simd, &center[first..]);
                (gap * factor).add_to(&mut offsets[first..]);
                (squares, first) = (gap.mul_add(gap, squares), first + lanes);
            }
        }
        Row::Sparse(matrix, line) => {
            matrix.for_each_in(line, |column, value| offsets[column] += weight * value);
            squares.lanes_mut()[0] = centers.distance(simd, row, cluster);
        }
    }
    squares * factor
}
