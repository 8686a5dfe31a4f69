//! The columns that a descent works on: the members of the working set.

use std::ops::Range;

use statlearn_compute::simd::Aligned;
use statlearn_compute::slices::add_scaled;
use statlearn_compute::{
    Design, Frame, add_zero_columns, as_column, dispatch, flatten, gram, parallel, product,
    try_reserve_huge_mat, weigh_rows,
};
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Compressed, Features, Float, Result, Sparse, Storage, with_dense};

use super::column::Column;
use crate::solvers::state::State;

/// Room is reserved for this many copies at least. Pages that are never touched cost nothing, and
/// spare later moves.
const LEAST_ROOM: usize = 256;
/// Columns are copied this many at a time at least, and this many rows at a time, so that a
/// row-major X is read through the cache.
const COPIED_COLUMNS: usize = 8;
const COPIED_ROWS: usize = 64;
/// What one entry costs, in multiply-adds: to copy, to weigh, and in a sparse product.
const COPY_WORK: usize = 16;
const WEIGHT_WORK: usize = 4;
const SPARSE_WORK: usize = 8;
/// With this many rows for each member, a product is shared out by rows, not by columns.
const TALL: usize = 16;
/// Sparse members are spread out this many side by side, which is a cache line.
const GROUP: usize = 8;
/// Each task spreads them into memory of its own, so there are at most about this many.
const MOST_TASKS: usize = 8;

/// The members are copies, side by side, so that a sweep reads memory in order. Dense ones are centered.
pub(crate) struct WorkingSet<'a> {
    /// Dense, or sparse by columns.
    x: Features<'a>,
    sparse: Option<Compressed>,
    /// What has been subtracted from each column of X.
    pub shift: Vec<f64>,
    /// The column of X that each member is.
    pub members: Vec<usize>,
    copies: Mat<f64>,
    /// The columns that `copies` has reserved.
    room: usize,
}

impl<'a> WorkingSet<'a> {
    pub(crate) fn new(x: Features<'a>, shift: Vec<f64>) -> Self {
        Self {
            x,
            sparse: None,
            shift,
            members: Vec::new(),
            copies: Mat::zeros(x.n_rows(), 0),
            room: 0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The members, if they are dense.
    pub(crate) fn dense(&self) -> Features<'_> {
        (&self.copies).into()
    }

    /// The same, for products.
    pub(crate) fn design(&self) -> Design<'_> {
        Design::plain(self.dense())
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }

    pub(crate) fn n_stored(&self) -> usize {
        self.sparse.as_ref().map_or(self.len() * self.n_rows(), Compressed::n_stored)
    }

    #[inline(always)]
    pub(crate) fn column(&self, k: usize) -> Column<'_> {
        match &self.sparse {
            Some(sparse) => {
                let (rows, values) = sparse.line(k);
                Column { rows: Some(rows), values }
            }
            None => Column { rows: None, values: self.copies.col_as_slice(k) },
        }
    }

    /// So many runs of members, with about equal numbers of entries.
    pub(super) fn runs(&self, count: usize) -> Vec<Range<usize>> {
        let mut before = vec![0];
        (0..self.len()).for_each(|k| before.push(before[k] + self.column(k).values.len()));
        let total = before[self.len()];
        let start = |run: usize| match run == count {
            true => self.len(),
            false => before.partition_point(|&entries| entries < run * total / count),
        };
        (0..count).map(|run| start(run)..start(run + 1)).collect()
    }

    /// Keeps the members at the ascending positions `kept`, and appends the columns `entering`.
    pub(crate) fn change(&mut self, kept: &[usize], entering: &[usize]) -> Result<()> {
        self.members =
            kept.iter().map(|&k| self.members[k]).chain(entering.iter().copied()).collect();
        let dense = match self.x.storage() {
            Storage::Dense(dense) => dense,
            Storage::Sparse(sparse) => return self.change_sparse(sparse, kept.len(), entering),
        };
        for (to, &from) in kept.iter().enumerate().filter(|(to, from)| to != *from) {
            let (mut target, source) = self.copies.two_cols_mut(to, from);
            target.copy_from(source);
        }
        let n = self.x.n_rows();
        let size = self.len();
        self.copies.truncate(n, kept.len());
        let room = size.next_power_of_two().max(LEAST_ROOM).min(self.x.n_columns());
        if size > self.room {
            let mut larger = try_reserve_huge_mat("a copy of the active columns", n, room)?;
            add_zero_columns(&mut larger, kept.len());
            larger.copy_from(&self.copies);
            self.copies = larger;
            self.room = room;
        }
        add_zero_columns(&mut self.copies, entering.len());
        let group = parallel::block_length(COPY_WORK * n).max(COPIED_COLUMNS);
        let targets =
            self.copies.subcols_mut(kept.len(), entering.len()).col_iter_mut().collect::<Vec<_>>();
        let mut pairs: Vec<_> = targets.into_iter().zip(entering).collect();
        parallel::for_each_chunk(&mut pairs, group, |_, pairs| {
            with_dense!(dense, |matrix| for rows in parallel::blocks(0..n, COPIED_ROWS) {
                for (target, j) in pairs.iter_mut() {
                    let source = matrix.col(**j);
                    let shift = self.shift[**j];
                    rows.clone().for_each(|row| target[row] = source[row].to_f64() - shift);
                }
            });
        });
        Ok(())
    }

    fn change_sparse(&mut self, x: Sparse<'_>, n_kept: usize, entering: &[usize]) -> Result<()> {
        let Some(copies) = self.sparse.as_mut().filter(|copies| copies.n_lines() == n_kept) else {
            self.sparse = Some(Compressed::from_lines(x, self.members.iter().copied())?);
            return Ok(());
        };
        let mut entries = Vec::new();
        for &j in entering {
            x.for_each_in(j, |row, value| entries.push((row, value)));
            copies.push_line(entries.drain(..))?;
        }
        Ok(())
    }

    /// Computes a state's predictors afresh, since running ones drift.
    pub(crate) fn recompute_predictors(&self, state: &mut State) {
        for output in 0..state.n_outputs() {
            let output = state.output_mut(output);
            output.eta.fill(*output.intercept);
            self.add_times(output.eta, output.slopes);
        }
    }

    /// `target += X·slopes`.
    pub(crate) fn add_times(&self, target: &mut [f64], slopes: &[f64]) {
        if !self.is_sparse() {
            let target = MatMut::from_column_major_slice_mut(target, self.x.n_rows(), 1);
            return self.design().add_times(target, as_column(slopes));
        }
        if parallel::block_length(SPARSE_WORK * self.n_stored() / 2) > 1 {
            return self.add_few(target, slopes);
        }
        let middle = self.runs(2)[1].start;
        let mut rest = vec![0.0; target.len()];
        parallel::join(
            || self.add_run(target, 0, &slopes[..middle]),
            || self.add_run(&mut rest, middle, &slopes[middle..]),
        );
        add_scaled(target, 1.0, &rest);
    }

    /// `target += X·slopes`, reading only the columns whose slopes are not 0.
    pub(crate) fn add_few(&self, target: &mut [f64], slopes: &[f64]) {
        self.add_run(target, 0, slopes);
    }

    /// The same for the members from `first` on.
    fn add_run(&self, target: &mut [f64], first: usize, slopes: &[f64]) {
        dispatch!(|simd| for (k, &slope) in (first..).zip(slopes) {
            if slope != 0.0 {
                self.column(k).add_to(simd, target, slope, None);
            }
        });
    }

    /// Xᵀ·values.
    pub(crate) fn transpose_times(&self, values: &[f64]) -> Result<Vec<f64>> {
        if !self.is_sparse() {
            return Ok(flatten(self.design().transpose_times(as_column(values))?.as_ref()));
        }
        let mut products = vec![0.0; self.len()];
        parallel::for_each_chunk(
            &mut products,
            parallel::block_length(SPARSE_WORK * self.n_stored() / self.len().max(1)),
            |first, products| {
                dispatch!(|simd| for (offset, product) in products.iter_mut().enumerate() {
                    *product = self.column(first + offset).dot(simd, values);
                });
            },
        );
        Ok(products)
    }

    /// XᵀWX for the members from `first` on, a column each, against at least those before them.
    pub(crate) fn cross_products(&self, first: usize, weights: Option<&[f64]>) -> Result<Mat<f64>> {
        let n = self.x.n_rows();
        let size = self.len();
        if self.is_sparse() {
            return Ok(self.sparse_cross_products(first, weights));
        }
        if first == 0 {
            let frame = Frame::identity(size);
            return gram(n, size, &|rows, tile, stride| {
                frame.pack_rows(self.dense(), rows.clone(), tile, stride);
                if let Some(weights) = weights {
                    weigh_rows(tile, stride, &weights[rows]);
                }
                Ok(())
            });
        }
        let mut weighted = self.copies.subcols(first, size - first).to_owned();
        if let Some(weights) = weights {
            parallel::map_columns(
                &mut weighted,
                parallel::block_length(WEIGHT_WORK * n),
                |_, columns| {
                    for column in columns {
                        column.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
                    }
                },
            );
        }
        if n > TALL * size {
            self.design().transpose_times(weighted.as_ref())
        } else {
            Ok(product(self.copies.transpose(), weighted.as_ref()))
        }
    }

    /// Spreads several members out side by side, so that each other entry meets them all in one cache line.
    fn sparse_cross_products(&self, first: usize, weights: Option<&[f64]>) -> Mat<f64> {
        let size = self.len();
        let count = self.len() - first;
        let mut products = Mat::zeros(size, count);
        let mut targets: Vec<_> = products.col_iter_mut().collect();
        // A group's products take two multiply-adds' time for each stored entry.
        let member_work = 2 * self.n_stored() / GROUP;
        let task =
            parallel::block_length(member_work).max(count / MOST_TASKS).next_multiple_of(GROUP);
        parallel::for_each_chunk(&mut targets, task, |start, targets| {
            let mut spread = Aligned::zeros(GROUP * self.n_rows());
            let spread = spread.as_chunks_mut::<GROUP>().0;
            for (start, targets) in (first + start..).step_by(GROUP).zip(targets.chunks_mut(GROUP))
            {
                let group = start..start + targets.len();
                for (lane, k) in group.clone().enumerate() {
                    self.column(k).for_each(|row, value| {
                        spread[row][lane] = value * weights.map_or(1.0, |weights| weights[row]);
                    });
                }
                dispatch!(|_simd| for j in 0..group.end {
                    let mut sums = [0.0; GROUP];
                    self.column(j).for_each(
                        #[inline(always)]
                        |row, value| {
                            let others = spread[row];
                            sums = std::array::from_fn(|lane| sums[lane] + value * others[lane]);
                        },
                    );
                    targets.iter_mut().zip(sums).for_each(|(target, sum)| target[j] = sum);
                });
                group.for_each(|k| self.column(k).for_each(|row, _| spread[row] = [0.0; GROUP]));
            }
        });
        products
    }
}
