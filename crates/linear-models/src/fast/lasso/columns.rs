//! The columns of the working set.

use statlearn_compute::simd::{Aligned, Simd, Vector, lanes};
use statlearn_compute::slices::{add_scaled_in, dot_in};
use statlearn_compute::{
    Design, add_zero_columns, as_column, dispatch, flatten, parallel, product, try_reserve_huge_mat,
};
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Compressed, Features, Float, Result, Storage, with_dense};

/// One column: all its values, or its nonzero ones with their rows.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    rows: Option<&'a [u32]>,
    values: &'a [f64],
}

impl Column<'_> {
    #[inline(always)]
    pub(crate) fn dot<S: Simd>(self, simd: S, other: &[f64]) -> f64 {
        let Some(rows) = self.rows else { return dot_in(simd, self.values, other) };
        // Four sums, so that no addition waits for the last.
        let (mut sums, (quads, rest)) = ([0.0; 4], rows.as_chunks::<4>());
        for (rows, values) in quads.iter().zip(self.values.as_chunks::<4>().0) {
            for k in 0..4 {
                sums[k] += values[k] * other[rows[k] as usize];
            }
        }
        for (&row, value) in rest.iter().zip(&self.values[4 * quads.len()..]) {
            sums[0] += value * other[row as usize];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// The weighted sums of the values and of their squares.
    #[inline(always)]
    pub(crate) fn moments<S: Simd>(self, simd: S, weights: Option<&[f64]>) -> [f64; 2] {
        let (Some(weights), None) = (weights, self.rows) else {
            let mut sums = [0.0; 2];
            self.for_each(|row, value| {
                let weighted = value * weights.map_or(1.0, |weights| weights[row]);
                sums = [sums[0] + weighted, sums[1] + weighted * value];
            });
            return sums;
        };
        let mut sums = [Vector::zero(simd); 2];
        for (values, weights) in self.values.chunks(lanes(simd)).zip(weights.chunks(lanes(simd))) {
            let values = Vector::load_partial(simd, values);
            let weighted = values * Vector::load_partial(simd, weights);
            sums = [sums[0] + weighted, weighted.mul_add(values, sums[1])];
        }
        [sums[0].sum(), sums[1].sum()]
    }

    /// `target += factor·column`, each entry times its weight if there are any.
    #[inline(always)]
    pub(crate) fn add_to<S: Simd>(
        self,
        simd: S,
        target: &mut [f64],
        factor: f64,
        weights: Option<&[f64]>,
    ) {
        match (self.rows, weights) {
            (None, None) => add_scaled_in(simd, target, factor, self.values),
            (_, None) => self.for_each(
                #[inline(always)]
                |row, value| target[row] += factor * value,
            ),
            (_, Some(weights)) => self.for_each(
                #[inline(always)]
                |row, value| target[row] += factor * value * weights[row],
            ),
        }
    }

    #[inline(always)]
    pub(crate) fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self.rows {
            Some(rows) => {
                for (&row, &value) in rows.iter().zip(self.values) {
                    visit(row as usize, value);
                }
            }
            None => {
                for (row, &value) in self.values.iter().enumerate() {
                    visit(row, value);
                }
            }
        }
    }
}

/// Dense members are centred copies. Sparse ones are read in place.
pub(crate) struct Columns<'a> {
    x: Features<'a>,
    sparse: Option<&'a Compressed>,
    /// What has been subtracted from each column of X.
    pub shift: Vec<f64>,
    /// The column of X that each member is.
    pub members: Vec<usize>,
    copies: Mat<f64>,
    /// The columns that `copies` has reserved.
    room: usize,
}

impl<'a> Columns<'a> {
    pub(crate) fn new(x: Features<'a>, sparse: Option<&'a Compressed>, shift: Vec<f64>) -> Self {
        Self { x, sparse, shift, members: Vec::new(), copies: Mat::zeros(x.n_rows(), 0), room: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.members.len()
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The members, if they are dense.
    pub(crate) fn dense(&self) -> &Mat<f64> {
        &self.copies
    }

    /// The same, for products.
    pub(crate) fn design(&self) -> Design<'_> {
        Design::plain((&self.copies).into())
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    pub(crate) fn n_stored(&self) -> usize {
        (0..self.len()).map(|k| self.column(k).values.len()).sum()
    }

    #[inline(always)]
    pub(crate) fn column(&self, k: usize) -> Column<'_> {
        match self.sparse {
            Some(sparse) => {
                let (rows, values) = sparse.line(self.members[k]);
                Column { rows: Some(rows), values }
            }
            None => Column { rows: None, values: self.copies.col_as_slice(k) },
        }
    }

    /// Keeps the members at the ascending positions `kept`, and appends the columns `entering`.
    pub(crate) fn change(&mut self, kept: &[usize], entering: &[usize]) -> Result<()> {
        self.members =
            kept.iter().map(|&k| self.members[k]).chain(entering.iter().copied()).collect();
        let Storage::Dense(dense) = self.x.storage() else { return Ok(()) };
        for (to, &from) in kept.iter().enumerate().filter(|(to, from)| to != *from) {
            let (mut target, source) = self.copies.two_cols_mut(to, from);
            target.copy_from(source);
        }
        let (n, size) = (self.x.n_rows(), self.len());
        self.copies.truncate(n, kept.len());
        // Pages that are reserved but never touched cost nothing, and spare later moves.
        let room = size.next_power_of_two().max(256).min(self.x.n_columns());
        if size > self.room {
            let mut larger = try_reserve_huge_mat("a copy of the active columns", n, room)?;
            add_zero_columns(&mut larger, kept.len());
            larger.copy_from(&self.copies);
            (self.copies, self.room) = (larger, room);
        }
        add_zero_columns(&mut self.copies, entering.len());
        let group = parallel::block_length(16 * n).max(8);
        let targets =
            self.copies.subcols_mut(kept.len(), entering.len()).col_iter_mut().collect::<Vec<_>>();
        let mut pairs: Vec<_> = targets.into_iter().zip(entering).collect();
        parallel::for_each_chunk(&mut pairs, group, |_, pairs| {
            with_dense!(dense, |matrix| for rows in parallel::blocks(0..n, 64) {
                for (target, j) in pairs.iter_mut() {
                    let (source, shift) = (matrix.col(**j), self.shift[**j]);
                    rows.clone().for_each(|row| target[row] = source[row].to_f64() - shift);
                }
            });
        });
        Ok(())
    }

    /// `target += X·slopes`.
    pub(crate) fn add_times(&self, target: &mut [f64], slopes: &[f64]) {
        if !self.is_sparse() {
            let target = MatMut::from_column_major_slice_mut(target, self.x.n_rows(), 1);
            return self.design().add_times(target, as_column(slopes));
        }
        self.add_few(target, slopes);
    }

    /// `target += X·slopes`, reading only the columns whose slopes are not 0.
    pub(crate) fn add_few(&self, target: &mut [f64], slopes: &[f64]) {
        dispatch!(|simd| for (k, &slope) in slopes.iter().enumerate() {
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
            parallel::block_length(8 * self.n_stored() / self.len().max(1)),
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
        let (n, size) = (self.x.n_rows(), self.len());
        if self.is_sparse() {
            return Ok(self.sparse_cross_products(first, weights));
        }
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        if first > 0 {
            let mut weighted = self.copies.subcols(first, size - first).to_owned();
            if let Some(weights) = weights {
                parallel::map_columns(
                    &mut weighted,
                    parallel::block_length(4 * n),
                    |_, columns| {
                        columns.iter_mut().for_each(|column| {
                            column
                                .iter_mut()
                                .zip(weights)
                                .for_each(|(value, weight)| *value *= weight)
                        });
                    },
                );
            }
            return if n > 16 * size {
                self.design().transpose_times(weighted.as_ref())
            } else {
                Ok(product(self.copies.transpose(), weighted.as_ref()))
            };
        }
        let frame = statlearn_compute::Frame::identity(size);
        statlearn_compute::gram(n, size, &|rows, tile, stride| {
            frame.pack_rows((&self.copies).into(), rows.clone(), tile, stride);
            for (row, line) in rows.zip(tile.chunks_mut(stride)).filter(|_| weights.is_some()) {
                let root = weight(row).sqrt();
                line.iter_mut().for_each(|value| *value *= root);
            }
            Ok(())
        })
    }

    /// Spreads several members out side by side, so that each other entry meets them all in one cache line.
    fn sparse_cross_products(&self, first: usize, weights: Option<&[f64]>) -> Mat<f64> {
        const GROUP: usize = 8;
        let (size, count) = (self.len(), self.len() - first);
        let mut products = Mat::zeros(size, count);
        let mut targets: Vec<_> = products.col_iter_mut().collect();
        // Each task spreads into memory of its own, so there are few of them.
        let task =
            parallel::block_length(self.n_stored() / 4).max(count / 8).next_multiple_of(GROUP);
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
