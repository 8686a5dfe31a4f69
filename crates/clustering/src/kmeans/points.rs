//! The rows of dense or sparse features, in full precision.

use std::collections::HashSet;

use statlearn_compute::simd::{Simd, prefetch};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::faer::MatRef;
use statlearn_core::{Error, ErrorKind, Features, Float, Result, Sparse, Storage, with_dense};

use super::centers::Centers;

/// The entries gathered at a time from a layout that has no `f64` rows to borrow.
const GATHERED: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    Dense(&'a [f64]),
    Sparse(&'a Sparse<'a>, usize),
}

/// Weighted rows. Sparse ones are tidy CSR.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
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

    /// About what it costs to compare one row with `k` centres.
    pub fn row_work(&self, k: usize) -> usize {
        let entries = match self.x.storage() {
            Storage::Dense(_) => self.n_features(),
            Storage::Sparse(matrix) => 4 * matrix.n_stored() / self.n_rows().max(1),
        };
        (entries + 4).saturating_mul(k)
    }

    /// About what it costs to compare every row with `k` centres.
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
        let ahead = (256 / self.n_features()).max(1);
        if let Some(matrix) = self.x.as_mat::<f64>().and_then(MatRef::try_as_row_major) {
            for i in 0..count {
                if i + ahead < count {
                    prefetch(matrix.row(index(i + ahead)).as_slice());
                }
                visit(i, Row::Dense(matrix.row(index(i)).as_slice()));
            }
            return;
        }
        let p = self.n_features();
        let batch = (GATHERED / p).clamp(16, 256).min(count);
        let (mut buffer, mut rows) = (vec![0.0; batch * p], [0; 256]);
        for range in parallel::blocks(0..count, batch) {
            rows.iter_mut().zip(range.clone()).for_each(|(row, i)| *row = index(i));
            with_dense!(dense, |matrix| gather(matrix, &rows[..range.len()], &mut buffer));
            for (i, values) in range.zip(buffer.chunks_exact(p)) {
                visit(i, Row::Dense(values));
            }
        }
    }

    /// Puts a centre on a row.
    pub fn place(&self, row: usize, centers: &mut Centers, cluster: usize) {
        let center = centers.get_mut(cluster);
        match self.x.storage() {
            Storage::Dense(dense) => with_dense!(dense, |matrix| {
                center
                    .iter_mut()
                    .zip(matrix.row(row).iter())
                    .for_each(|(to, from)| *to = from.to_f64());
            }),
            Storage::Sparse(matrix) => {
                center.fill(0.0);
                matrix.for_each_in(row, |column, value| center[column] = value);
            }
        }
    }

    /// Writes each row's squared distance from the centre `cluster(row)`.
    pub fn distances(
        &self,
        centers: &Centers,
        cluster: impl Fn(usize) -> usize + Sync,
        distances: &mut [f64],
    ) {
        #[inline(always)]
        fn fill<S: Simd>(
            simd: S,
            (points, centers): (&Points<'_>, &Centers),
            cluster: &impl Fn(usize) -> usize,
            start: usize,
            distances: &mut [f64],
        ) {
            points.visit(
                distances.len(),
                |i| start + i,
                #[inline(always)]
                |i, row| distances[i] = centers.distance(simd, row, cluster(start + i)),
            );
        }
        let block = parallel::block_length(self.row_work(4));
        parallel::for_each_chunk(distances, block, |start, chunk| {
            dispatch!(|simd| fill(simd, (self, centers), &cluster, start, chunk));
        });
    }

    /// Requires `k` different rows that have weight.
    pub fn require_distinct(&self, k: usize) -> Result<()> {
        self.x.check_finite()?;
        let (mut seen, mut key) = (HashSet::<Vec<(usize, u64)>>::new(), Vec::new());
        for rows in parallel::blocks(0..self.n_rows(), 256) {
            let note = |i, row: Row<'_>| {
                key.clear();
                let mut add =
                    |j, value: f64| key.extend((value != 0.0).then(|| (j, value.to_bits())));
                match row {
                    Row::Dense(values) => values.iter().enumerate().for_each(|(j, &v)| add(j, v)),
                    Row::Sparse(matrix, line) => matrix.for_each_in(line, add),
                }
                if self.weight(rows.start + i) > 0.0 && !seen.contains(&key) {
                    seen.insert(key.clone());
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

#[inline(always)]
fn gather<T: Float>(matrix: MatRef<'_, T>, rows: &[usize], buffer: &mut [f64]) {
    let p = matrix.ncols();
    if let Some(matrix) = matrix.try_as_row_major() {
        for (index, (target, &row)) in buffer.chunks_exact_mut(p).zip(rows).enumerate() {
            prefetch(matrix.row(rows[(index + 2).min(rows.len() - 1)]).as_slice());
            for (to, from) in target.iter_mut().zip(matrix.row(row).as_slice()) {
                *to = from.to_f64();
            }
        }
        return;
    }
    let mut whole = 0;
    if let Some(matrix) = matrix.try_as_col_major() {
        whole = p - p % 8;
        for first in (0..whole).step_by(8) {
            let columns: [&[T]; 8] =
                std::array::from_fn(|j| &matrix.col(first + j).as_slice()[..matrix.nrows()]);
            for (target, &row) in buffer.chunks_exact_mut(p).zip(rows) {
                target[first..first + 8]
                    .iter_mut()
                    .zip(&columns)
                    .for_each(|(to, column)| *to = column[row].to_f64());
            }
        }
    }
    for (j, column) in matrix.col_iter().enumerate().skip(whole) {
        for (target, &row) in buffer.chunks_exact_mut(p).zip(rows) {
            target[j] = column[row].to_f64();
        }
    }
}
