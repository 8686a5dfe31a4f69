//! A centered and scaled feature matrix that is never formed.

mod bands;
mod dense_lines;
mod factors;
mod sparse;
mod thin;
mod tiles;

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use statlearn_core::{Axis, Compressed, Features, Result, Storage, try_mat};
use thin::add_thin_product;

use crate::by_rows::MOST_CACHED_ENTRIES;
use crate::simd::Aligned;
use crate::{Frame, column, column_mut, parallel, slices, sparse_by_rows};

pub(crate) use sparse::balanced_lines;
pub use sparse::{Interleaved, scattering_task};
pub use tiles::Tiles;

/// A shift up to this many times a column's spread is subtracted after a product, at the cost of
/// about one digit. A larger one is subtracted from each entry.
const HARMLESS_SHIFT: f64 = 16.0;

/// The matrix A = (X − shift)·scale, for features of any layout and precision.
///
/// Dense features are never copied. Sparse ones are copied, and stay sparse, only if a column's
/// mean dwarfs its spread; such a column is all but full already.
#[derive(Debug)]
pub struct Design<'a> {
    x: Features<'a>,
    centered_copy: Option<Compressed>,
    /// The same stored entries by rows, if they were given by columns and are read many times.
    by_rows: Option<Compressed>,
    /// Applied to each dense tile as it is packed.
    packing: Option<Frame>,
    /// The part of the shift that is left to apply after each product; empty for none.
    late_shift: Vec<f64>,
    /// Empty for none.
    scale: Vec<f64>,
}

/// What [`Design::pass`] adds up.
#[derive(Debug, Clone)]
pub struct PassSums {
    /// The sums of what the visitor returned.
    pub values: [f64; 2],
    /// AᵀR.
    pub product: Mat<f64>,
    /// The sum of each column of R.
    pub totals: Vec<f64>,
}

impl PassSums {
    fn zeros(n_columns: usize, n_outputs: usize) -> Self {
        let product = Mat::zeros(n_columns, n_outputs);
        Self { values: [0.0; 2], product, totals: vec![0.0; n_outputs] }
    }

    fn merged(mut self, other: Self) -> Self {
        for (c, total) in other.totals.iter().enumerate() {
            let product = self.product.col_as_slice_mut(c);
            slices::add_scaled(product, 1.0, other.product.col_as_slice(c));
            self.totals[c] += total;
        }
        Self { values: add_pairs(self.values, other.values), ..self }
    }
}

/// Gets some rows of A·B, one column after another, and replaces them with the same rows of R.
pub type Visitor<'a> = &'a (dyn Fn(Range<usize>, &mut [f64]) -> [f64; 2] + Sync);

impl<'a> Design<'a> {
    /// X itself.
    #[inline]
    pub fn plain(x: Features<'a>) -> Self {
        let packing = match x.storage() {
            Storage::Dense(dense) if !tiles::can_read_in_place(dense) => {
                Some(Frame::identity(x.n_columns()))
            }
            _ => None,
        };
        Self {
            x,
            centered_copy: None,
            by_rows: None,
            packing,
            late_shift: Vec::new(),
            scale: Vec::new(),
        }
    }

    /// X − `shift`, where `spread` is roughly how far each column's values lie from its shift.
    pub fn centered(x: Features<'a>, shift: &[f64], spread: &[f64]) -> Result<Self> {
        let is_harmful = |j: usize| shift[j].abs() > HARMLESS_SHIFT * spread[j];
        let mut design = Self::plain(x);
        if !x.is_sparse() && (design.packing.is_some() || (0..shift.len()).any(is_harmful)) {
            design.packing = Some(Frame::shifted(shift.to_vec()));
            return Ok(design);
        }
        design.late_shift = shift.to_vec();
        if (0..shift.len()).any(is_harmful) {
            let columns = Compressed::new(x, Axis::Columns)?;
            let mut centered = Compressed::empty(Axis::Columns, x.n_rows())?;
            for j in 0..shift.len() {
                let (rows, values) = columns.line(j);
                let stored = rows.iter().map(|&row| row as usize).zip(values.iter().copied());
                let shifted = if is_harmful(j) { 0..x.n_rows() } else { 0..0 };
                centered.push_line(stored.chain(shifted.map(|row| (row, -shift[j]))))?;
                design.late_shift[j] *= f64::from(!is_harmful(j));
            }
            design.centered_copy = Some(centered);
        }
        Ok(design)
    }

    /// X − `shift` for new rows, whose spread is not known: dense rows are shifted entry by entry,
    /// and sparse ones after each product.
    pub fn about(x: Features<'a>, shift: &[f64]) -> Self {
        let (packing, late_shift) = if x.is_sparse() {
            (None, shift.to_vec())
        } else {
            (Some(Frame::shifted(shift.to_vec())), Vec::new())
        };
        Self { packing, late_shift, ..Self::plain(x) }
    }

    /// Multiplies each column by its `scale`.
    #[must_use]
    pub fn scaled(self, scale: Vec<f64>) -> Self {
        Self { scale, ..self }
    }

    /// Gets ready for many [passes](Self::pass). Sparse columns that outgrow the cache are copied to rows.
    pub fn for_many_passes(mut self) -> Result<Self> {
        if let Storage::Sparse(sparse) = self.stored().storage()
            && sparse.axis() == Axis::Columns
            && sparse.n_stored() > MOST_CACHED_ENTRIES
        {
            self.by_rows = Some(sparse_by_rows(self.stored())?);
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.x.n_columns()
    }

    /// The number of entries that a product reads.
    pub fn n_stored(&self) -> usize {
        match self.stored().storage() {
            Storage::Dense(_) => self.n_rows() * self.n_columns(),
            Storage::Sparse(sparse) => sparse.n_stored(),
        }
    }

    /// The features as they were given.
    pub fn features(&self) -> Features<'a> {
        self.x
    }

    /// For sparse features, the CSC copy in which some columns are centered already, if one was made.
    pub fn centered_copy(&self) -> Option<&Compressed> {
        self.centered_copy.as_ref()
    }

    /// The part of each column's shift that the stored entries still hold; empty for none.
    pub fn late_shift(&self) -> &[f64] {
        &self.late_shift
    }

    fn stored(&self) -> Features<'_> {
        self.centered_copy.as_ref().map_or(self.x, Features::from)
    }

    /// The stored entries, in lines along this axis if they are to be had so.
    fn stored_along(&self, axis: Axis) -> Features<'_> {
        self.by_rows.as_ref().filter(|_| axis == Axis::Rows).map_or(self.stored(), Features::from)
    }

    /// A·B. The columns of B must be contiguous, as those of a `Mat` are.
    pub fn times(&self, b: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut product = try_mat("a product with x", self.n_rows(), b.ncols())?;
        self.add_times(product.rb_mut(), b);
        Ok(product)
    }

    /// `output += A·B`.
    pub fn add_times(&self, mut output: MatMut<'_, f64>, b: MatRef<'_, f64>) {
        let scaled = self.scale_rows(b);
        let b = scaled.as_ref().map_or(b, Mat::as_ref);
        self.add_stored(output.rb_mut(), Axis::Rows, b);
        if self.late_shift.is_empty() {
            return;
        }
        for c in 0..b.ncols() {
            let shift = slices::dot(&self.late_shift, column(b, c));
            column_mut(output.rb_mut(), c).iter_mut().for_each(|value| *value -= shift);
        }
    }

    /// Aᵀ·R.
    pub fn transpose_times(&self, r: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut product = try_mat("a product with x", self.n_columns(), r.ncols())?;
        self.add_stored(product.rb_mut(), Axis::Columns, r);
        let totals: Vec<f64> = (0..r.ncols()).map(|c| slices::sum(column(r, c))).collect();
        self.finish_transposed(&mut product, &totals);
        Ok(product)
    }

    /// Computes A·B, lets `visit` turn it into some R, such as a loss's derivatives, and returns
    /// AᵀR. Where a band of rows fits the cache, X is read from memory only once.
    pub fn pass(&self, b: MatRef<'_, f64>, visit: Visitor<'_>) -> Result<PassSums> {
        if let Storage::Dense(dense) = self.x.storage() {
            let tiles = Tiles::new(dense, self.packing.as_ref());
            if let Some(height) = tiles.band_height() {
                return Ok(self.fused_pass(tiles, height, b, visit));
            }
        }
        if let Storage::Sparse(sparse) = self.stored_along(Axis::Rows).storage()
            && sparse.axis() == Axis::Rows
            && b.ncols() == 1
        {
            let scaled = self.scale_rows(b);
            let b = column(scaled.as_ref().map_or(b, Mat::as_ref), 0);
            let mut sums = sparse::pass(sparse, b, slices::dot(&self.late_shift, b), visit);
            self.finish_transposed(&mut sums.product, &sums.totals);
            return Ok(sums);
        }
        let mut r = self.times(b)?;
        let values =
            parallel::sum_over_bands(r.rb_mut(), parallel::block_length(64 * b.ncols()), visit);
        let totals = (0..r.ncols()).map(|c| slices::sum(r.col_as_slice(c))).collect();
        Ok(PassSums { values, product: self.transpose_times(r.as_ref())?, totals })
    }

    fn fused_pass(
        &self,
        tiles: Tiles<'_>,
        height: usize,
        b: MatRef<'_, f64>,
        visit: Visitor<'_>,
    ) -> PassSums {
        let scaled = self.scale_rows(b);
        let b = scaled.as_ref().map_or(b, Mat::as_ref);
        let (p, m) = b.shape();
        let shifts: Vec<f64> =
            (0..m).map(|c| slices::dot(&self.late_shift, column(b, c))).collect();
        if tiles.suits_interleaving(m) && tiles.order == Axis::Rows && m <= sparse::LINE {
            let mut sums = dense_lines::pass(tiles, b, &shifts, visit);
            self.finish_transposed(&mut sums.product, &sums.totals);
            return sums;
        }
        let sum_rows = |rows: Range<usize>| {
            let mut sums = PassSums::zeros(p, m);
            let mut buffer = Aligned::default();
            let mut band = vec![0.0; height.min(rows.len()) * m];
            for rows in parallel::blocks(rows, height) {
                let length = rows.len();
                let band = &mut band[..rows.len() * m];
                let tile = tiles.tile(rows.clone(), 0..p, &mut buffer);
                band.chunks_mut(length)
                    .zip(&shifts)
                    .for_each(|(values, shift)| values.fill(-shift));
                add_thin_product(MatMut::from_column_major_slice_mut(band, length, m), tile, b);
                sums.values = add_pairs(sums.values, visit(rows, band));
                let r = MatRef::from_column_major_slice(band, length, m);
                add_thin_product(sums.product.rb_mut(), tile.transpose(), r);
                (0..m).for_each(|c| sums.totals[c] += slices::sum(column(r, c)));
            }
            sums
        };
        let task =
            parallel::block_length(2 * p * m + 64).max(self.n_rows() / 64).next_multiple_of(height);
        let mut sums = parallel::reduce(self.n_rows(), task, sum_rows, PassSums::merged);
        self.finish_transposed(&mut sums.product, &sums.totals);
        sums
    }

    fn add_stored(&self, output: MatMut<'_, f64>, along: Axis, input: MatRef<'_, f64>) {
        match self.stored_along(along).storage() {
            Storage::Dense(dense) => {
                Tiles::new(dense, self.packing.as_ref()).add_product(output, along, input)
            }
            Storage::Sparse(sparse) => sparse::add_product(output, sparse, along, input),
        }
    }

    fn scale_rows(&self, b: MatRef<'_, f64>) -> Option<Mat<f64>> {
        (!self.scale.is_empty())
            .then(|| Mat::from_fn(b.nrows(), b.ncols(), |j, c| b[(j, c)] * self.scale[j]))
    }

    fn finish_transposed(&self, product: &mut Mat<f64>, totals: &[f64]) {
        for (c, total) in totals.iter().enumerate() {
            let values = product.col_as_slice_mut(c);
            slices::add_scaled(&mut values[..self.late_shift.len()], -total, &self.late_shift);
            values.iter_mut().zip(&self.scale).for_each(|(value, scale)| *value *= scale);
        }
    }
}

fn add_pairs(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
