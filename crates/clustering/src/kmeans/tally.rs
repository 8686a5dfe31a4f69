//! Each cluster's sums about its centre, kept up to date as rows move.

use statlearn_linalg_utils::simd::{Simd, Vector, padded};
use statlearn_linalg_utils::slices::add_scaled;
use statlearn_linalg_utils::{dispatch, parallel};

use super::centers::Centers;
use super::nearest::{Move, NONE};
use super::points::{Points, Row};

/// A running total that has shrunk to this share of its peak has lost too many digits.
const WORN: f64 = 1e-4;

#[derive(Debug, Clone)]
pub(super) struct Tally {
    /// Σ w·(x − c) for each cluster, in lines of whole vectors.
    offsets: Vec<f64>,
    pub weights: Vec<f64>,
    peak_weights: Vec<f64>,
    /// Σ w·‖x − c‖².
    pub inertia: f64,
    peak_inertia: f64,
}

impl Tally {
    pub fn empty(centers: &Centers) -> Self {
        let (offsets, weights) =
            (vec![0.0; centers.k() * padded::<f64>(centers.n_features())], vec![0.0; centers.k()]);
        Self { offsets, weights, peak_weights: Vec::new(), inertia: 0.0, peak_inertia: 0.0 }
    }

    /// Counts every row afresh.
    pub fn new(points: &Points<'_>, centers: &Centers, labels: &[u32]) -> Self {
        let mut tally =
            Self::of(points, centers, labels.len(), |row| (row, points.weight(row), NONE), labels);
        (tally.peak_weights, tally.peak_inertia) = (tally.weights.clone(), tally.inertia);
        tally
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
        self.peak_weights
            .iter_mut()
            .zip(&self.weights)
            .for_each(|(peak, &now)| *peak = now.max(*peak));

        self.peak_inertia = self.peak_inertia.max(self.inertia);
    }

    /// Whether the sums should be counted afresh.
    pub fn is_worn(&self) -> bool {
        self.inertia < WORN * self.peak_inertia
            || self.weights.iter().zip(&self.peak_weights).any(|(&now, peak)| now < WORN * peak)
    }

    /// Moves each centre to the mean of its rows, and returns the inertia that this gains.
    pub fn recenter(&mut self, centers: &mut Centers) -> f64 {
        let (stride, mut gain) = (padded::<f64>(centers.n_features()), 0.0);
        for (cluster, offsets) in self.offsets.chunks_exact_mut(stride).enumerate() {
            let weight = self.weights[cluster];
            if weight > 0.0 {
                centers.change(cluster, |center| {
                    for (position, offset) in center.iter_mut().zip(offsets) {
                        // What the centre's rounding leaves over stays in the offset.
                        let moved = *position + *offset / weight;
                        let step = moved - *position;
                        gain += step * (2.0 * *offset - weight * step);
                        (*position, *offset) = (moved, *offset - weight * step);
                    }
                });
            }
        }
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
                let mut inertia = Vector::zero(simd);
                points.visit(
                    range.len(),
                    |i| entry(range.start + i).0,
                    #[inline(always)]
                    |i, values| {
                        let (row, weight, from) = entry(range.start + i);
                        if weight != 0.0 {
                            inertia +=
                                tally.add(simd, centers, values, labels[row] as usize, weight);
                            if from != NONE {
                                inertia += tally.add(simd, centers, values, from as usize, -weight);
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
            for (cluster, offsets) in tally.offsets.chunks_mut(padded::<f64>(size.1)).enumerate() {
                add_scaled(&mut offsets[..size.1], -tally.weights[cluster], centers.get(cluster));
            }
        }
        tally
    }

    /// Adds one row, and returns terms that sum to its inertia. A sparse row is added as it is, and
    /// the centre is subtracted afterwards.
    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        centers: &Centers,
        row: Row<'_>,
        cluster: usize,
        weight: f64,
    ) -> Vector<S, f64> {
        let (lanes, stride) = (Vector::<S, f64>::LANES, padded::<f64>(centers.n_features()));
        let offsets = &mut self.offsets[cluster * stride..][..stride];
        self.weights[cluster] += weight;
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

    fn absorb(&mut self, other: &Self) {
        add_scaled(&mut self.offsets, 1.0, &other.offsets);
        add_scaled(&mut self.weights, 1.0, &other.weights);
        self.inertia += other.inertia;
    }
}
