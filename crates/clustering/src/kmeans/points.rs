//! Dense or sparse rows, and the exact distances that define every assignment.

use std::collections::HashSet;

use statlearn_compute::distance::{SquaredDifference, pair};
use statlearn_compute::simd::{Simd, prefetch};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::faer::MatRef;
use statlearn_core::{
    Accepts, Error, ErrorKind, Features, Float, Result, Sparse, Storage, with_dense,
};

use super::centers::Centers;

pub(super) const ACCEPTS: Accepts = Accepts::any_layout("KMeans");

/// The label of a row that has none yet, or whose distances all overflow.
pub(super) const UNLABELED: u32 = u32::MAX;

/// A difference below this share of its terms has lost three digits, and is found another way.
pub(super) const CANCELLED: f64 = 1e-3;

/// A stored entry of a sparse row costs about as much as this many of a dense one.
const SPARSE_ENTRY_COST: usize = 4;
/// What a distance costs besides its entries, in entries.
const DISTANCE_OVERHEAD: usize = 4;
/// How many entries ahead of their use rows are asked from memory.
const PREFETCHED_ENTRIES: usize = 256;
/// A layout with no `f64` rows to borrow is copied in batches of about this many entries, which stay
/// in the cache, but of a number of rows in this range.
const BATCH_ENTRIES: usize = 1 << 14;
const FEWEST_BATCH_ROWS: usize = 16;
const MOST_BATCH_ROWS: usize = 256;
/// The `f64` of a cache line.
const COLUMNS_AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Dense(&'a [f64]),
    Sparse(&'a Sparse<'a>, usize),
}

impl Row<'_> {
    #[inline(always)]
    pub fn squared_distance<S: Simd>(self, simd: S, centers: &Centers, cluster: usize) -> f64 {
        let center = centers.get(cluster);
        let (matrix, row) = match self {
            Row::Dense(values) => return pair(simd, SquaredDifference, values, center),
            Row::Sparse(matrix, row) => (matrix, row),
        };
        let squared_norm = centers.squared_norms()[cluster];
        let mut distance_in_stored = 0.0;
        let mut norm_in_stored = 0.0;
        matrix.for_each_in(row, |column, value| {
            distance_in_stored += (value - center[column]).powi(2);
            norm_in_stored += center[column].powi(2);
        });
        let distance = distance_in_stored + (squared_norm - norm_in_stored);
        if distance >= CANCELLED * squared_norm {
            return distance;
        }
        // Visit the columns that the row leaves out.
        let sum_of_squares = |values: &[f64]| values.iter().map(|c| c * c).sum::<f64>();
        let mut distance = distance_in_stored;
        let mut next = 0;
        matrix.for_each_in(row, |column, _| {
            distance += sum_of_squares(&center[next..column]);
            next = column + 1;
        });
        distance + sum_of_squares(&center[next..])
    }

    /// The nearest of the ascending `candidates`, the first of equals. It is [`UNLABELED`] if no
    /// distance is finite.
    #[inline(always)]
    pub fn nearest<S: Simd>(
        self,
        simd: S,
        centers: &Centers,
        candidates: impl Iterator<Item = usize>,
    ) -> u32 {
        let mut nearest = UNLABELED;
        let mut least = f64::INFINITY;
        for cluster in candidates {
            let distance = self.squared_distance(simd, centers, cluster);
            if distance < least {
                nearest = cluster as u32;
                least = distance;
            }
        }
        nearest
    }

    /// The columns and the bits of the entries that are not 0. Equal rows have equal keys.
    fn key(self) -> Vec<(usize, u64)> {
        let mut key = Vec::new();
        let mut add = |column: usize, value: f64| {
            if value != 0.0 {
                key.push((column, value.to_bits()));
            }
        };
        match self {
            Row::Dense(values) => values.iter().enumerate().for_each(|(j, &value)| add(j, value)),
            Row::Sparse(matrix, row) => matrix.for_each_in(row, add),
        }
        key
    }
}

/// Weighted rows. Sparse ones are CSR, with sorted and distinct columns.
#[derive(Clone, Copy)]
pub(crate) struct Points<'a> {
    pub x: Features<'a>,
    pub weights: Option<&'a [f64]>,
}

impl<'a> Points<'a> {
    pub fn new(x: Features<'a>, weights: Option<&'a [f64]>) -> Result<Self> {
        if u32::try_from(x.n_rows()).is_err() {
            let message = "k-means takes fewer than 2³² rows at once; use KMeans::stream";
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(Self { x, weights })
    }

    pub fn with_weights(&self, weights: &'a [f64]) -> Self {
        Self { x: self.x, weights: Some(weights) }
    }

    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    pub fn n_features(&self) -> usize {
        self.x.n_columns()
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// About the multiply-adds that compare one row with `k` centers.
    pub fn row_work(&self, k: usize) -> usize {
        let entries = match self.x.storage() {
            Storage::Dense(_) => self.n_features(),
            Storage::Sparse(matrix) => SPARSE_ENTRY_COST * matrix.n_stored() / self.n_rows().max(1),
        };
        (entries + DISTANCE_OVERHEAD).saturating_mul(k)
    }

    /// About the multiply-adds that compare every row with `k` centers.
    pub fn work(&self, k: usize) -> usize {
        self.row_work(k).saturating_mul(self.n_rows())
    }

    /// Calls `visit(i, row)` with row number `index(i)`, for each i below `count`.
    #[inline(always)]
    pub fn visit(
        &self,
        count: usize,
        index: impl Fn(usize) -> usize,
        mut visit: impl FnMut(usize, Row<'_>),
    ) {
        let dense = match self.x.storage() {
            Storage::Dense(dense) => dense,
            Storage::Sparse(matrix) => {
                for i in 0..count {
                    visit(i, Row::Sparse(&matrix, index(i)));
                }
                return;
            }
        };
        let p = self.n_features();
        if let Some(matrix) = self.x.as_mat::<f64>().and_then(MatRef::try_as_row_major) {
            let ahead = (PREFETCHED_ENTRIES / p).max(1);
            for i in 0..count {
                if i + ahead < count {
                    prefetch(matrix.row(index(i + ahead)).as_slice());
                }
                visit(i, Row::Dense(matrix.row(index(i)).as_slice()));
            }
            return;
        }
        let batch = (BATCH_ENTRIES / p).clamp(FEWEST_BATCH_ROWS, MOST_BATCH_ROWS).min(count);
        let mut buffer = vec![0.0; batch * p];
        let mut rows = [0; MOST_BATCH_ROWS];
        for range in parallel::blocks(0..count, batch) {
            rows.iter_mut().zip(range.clone()).for_each(|(row, i)| *row = index(i));
            with_dense!(dense, |matrix| gather(matrix, &rows[..range.len()], &mut buffer));
            for (i, values) in range.zip(buffer.chunks_exact(p)) {
                visit(i, Row::Dense(values));
            }
        }
    }

    pub fn copy_row(&self, row: usize, target: &mut [f64]) {
        match self.x.storage() {
            Storage::Dense(dense) => with_dense!(dense, |matrix| {
                for (to, from) in target.iter_mut().zip(matrix.row(row).iter()) {
                    *to = from.to_f64();
                }
            }),
            Storage::Sparse(matrix) => {
                target.fill(0.0);
                matrix.for_each_in(row, |column, value| target[column] = value);
            }
        }
    }

    /// Writes each row's squared distance from the center `cluster(row)`.
    pub fn squared_distances(
        &self,
        centers: &Centers,
        cluster: impl Fn(usize) -> usize + Sync,
        distances: &mut [f64],
    ) {
        /// A row that is read for one distance costs as much as this many distances.
        const READING_COST: usize = 4;
        let block = parallel::block_length(self.row_work(READING_COST));
        parallel::for_each_chunk(distances, block, |start, distances| {
            dispatch!(|simd| self.visit(
                distances.len(),
                |i| start + i,
                #[inline(always)]
                |i, row| distances[i] = row.squared_distance(simd, centers, cluster(start + i)),
            ));
        });
    }

    /// Blames the rows if `results` that were computed from them are not finite.
    pub fn require_finite<T: Float>(&self, results: &[T]) -> Result<()> {
        Features::column(results).check_finite().map_err(|_| self.x.non_finite_error())
    }

    /// Requires `k` different rows that have weight.
    pub fn require_distinct(&self, k: usize) -> Result<()> {
        self.x.check_finite()?;
        let mut seen = HashSet::new();
        for rows in parallel::blocks(0..self.n_rows(), MOST_BATCH_ROWS) {
            let note = |i, row: Row<'_>| {
                if self.weight(rows.start + i) > 0.0 {
                    seen.insert(row.key());
                }
            };
            self.visit(rows.len(), |i| rows.start + i, note);
            if seen.len() >= k {
                return Ok(());
            }
        }
        let message = format!(
            "{k} clusters need as many distinct rows, but only {} are distinct; lower k",
            seen.len()
        );
        Err(Error::new(ErrorKind::Degenerate, message))
    }
}

/// Copies some rows into `buffer`, one after another.
#[inline(always)]
fn gather<T: Float>(matrix: MatRef<'_, T>, rows: &[usize], buffer: &mut [f64]) {
    let p = matrix.ncols();
    if let Some(matrix) = matrix.try_as_row_major() {
        for (index, (target, &row)) in buffer.chunks_exact_mut(p).zip(rows).enumerate() {
            let next_but_one = rows[(index + 2).min(rows.len() - 1)];
            prefetch(matrix.row(next_but_one).as_slice());
            for (to, from) in target.iter_mut().zip(matrix.row(row).as_slice()) {
                *to = from.to_f64();
            }
        }
        return;
    }
    let mut n_copied = 0;
    if let Some(matrix) = matrix.try_as_col_major() {
        n_copied = p - p % COLUMNS_AT_ONCE;
        for first in (0..n_copied).step_by(COLUMNS_AT_ONCE) {
            let columns: [&[T]; COLUMNS_AT_ONCE] =
                std::array::from_fn(|j| &matrix.col(first + j).as_slice()[..matrix.nrows()]);
            for (target, &row) in buffer.chunks_exact_mut(p).zip(rows) {
                for (to, column) in target[first..first + COLUMNS_AT_ONCE].iter_mut().zip(&columns)
                {
                    *to = column[row].to_f64();
                }
            }
        }
    }
    for (j, column) in matrix.col_iter().enumerate().skip(n_copied) {
        for (target, &row) in buffer.chunks_exact_mut(p).zip(rows) {
            target[j] = column[row].to_f64();
        }
    }
}
