//! The borrowed view of a feature matrix.

use faer::{Mat, MatRef};

use super::{Factors, Sparse};
use crate::float::slice_is_finite;
use crate::names::UNNAMED;
use crate::{Dense, Error, ErrorKind, Float, Names, Result, try_mat, with_dense};

/// A borrowed matrix with a sample in each row: `f32` or `f64`, dense with any strides, or sparse.
///
/// Methods take `impl Into<Features>`, so pass a `&Mat`, a `MatRef`, faer's CSC or CSR matrices,
/// an [`OwnedFeatures`](crate::OwnedFeatures), or a reference to an array, slice or `Vec` of `[T; N]`. Nothing is copied.
///
/// The precision is a tag inside the view, not a type parameter. So every solver is compiled once,
/// in the library, and one model serves both precisions.
///
/// ```
/// use statlearn_core::Features;
///
/// let rows = Features::from(&[[1.0, 2.0], [3.0, 4.0]]);
/// let flat = Features::row_major(&[1.0_f32, 2.0, 3.0, 4.0], 2)?;
/// assert_eq!(rows.to_mat()?, flat.to_mat()?);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Features<'a> {
    pub(super) storage: Storage<'a>,
    pub(super) offsets: Option<&'a [f64]>,
    pub(super) absorbed: Option<&'a Factors>,
    pub(super) names: &'a Names,
}

crate::brief_debug!(Features<'a> { storage, offsets, absorbed, names });

/// How [`Features`] are stored, for solvers that read them in place.
#[derive(Debug, Clone, Copy)]
pub enum Storage<'a> {
    /// Every entry is stored.
    Dense(Dense<'a>),
    /// Compressed rows or columns.
    Sparse(Sparse<'a>),
}

impl<'a> Features<'a> {
    #[inline]
    pub(super) fn bare(storage: Storage<'a>) -> Self {
        Self { storage, offsets: None, absorbed: None, names: &UNNAMED }
    }

    /// Views a flat slice that holds one row after another.
    pub fn row_major<T: Float>(values: &'a [T], n_features: usize) -> Result<Self> {
        let n_rows = whole_rows(values.len(), n_features)?;
        Ok(MatRef::from_row_major_slice(values, n_rows, n_features).into())
    }

    /// Views a flat slice that holds one column after another.
    pub fn column_major<T: Float>(values: &'a [T], n_features: usize) -> Result<Self> {
        let n_rows = whole_rows(values.len(), n_features)?;
        Ok(MatRef::from_column_major_slice(values, n_rows, n_features).into())
    }

    /// Views a slice as one feature of many samples.
    pub fn column<T: Float>(values: &'a [T]) -> Self {
        MatRef::from_column_major_slice(values, values.len(), 1).into()
    }

    /// Views a slice as the features of one sample.
    pub fn row<T: Float>(values: &'a [T]) -> Self {
        MatRef::from_row_major_slice(values, 1, values.len()).into()
    }

    /// Sets a known term for each row's linear predictor, such as the log of its exposure.
    #[must_use]
    pub fn offsets(self, offsets: &'a [f64]) -> Self {
        Self { offsets: Some(offsets), ..self }
    }

    /// The same matrix without offsets.
    #[must_use]
    pub fn without_offsets(self) -> Self {
        Self { offsets: None, ..self }
    }

    /// The offsets, if any were set.
    #[inline]
    pub fn row_offsets(&self) -> Option<&'a [f64]> {
        self.offsets
    }

    /// Sets factors whose levels each get an effect in the linear predictor, without a column.
    #[must_use]
    pub fn absorb(self, factors: &'a Factors) -> Self {
        Self { absorbed: Some(factors), ..self }
    }

    /// The factors to absorb, if any were set.
    #[inline]
    pub fn absorbed(&self) -> Option<&'a Factors> {
        self.absorbed
    }

    /// The same matrix and names, without offsets or absorbed factors.
    #[must_use]
    pub fn columns_only(self) -> Self {
        Self { offsets: None, absorbed: None, ..self }
    }

    /// Names the columns.
    #[must_use]
    pub fn names(self, names: &'a Names) -> Self {
        Self { names, ..self }
    }

    /// The same matrix without names, whose columns a model takes by their places.
    #[must_use]
    pub fn without_names(self) -> Self {
        self.names(&UNNAMED)
    }

    /// The names of the columns, which may be empty.
    #[inline]
    pub fn column_names(&self) -> &'a Names {
        self.names
    }

    /// How the entries are stored.
    #[inline]
    pub fn storage(&self) -> Storage<'a> {
        self.storage
    }

    /// The numbers of rows and of columns.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| matrix.shape()),
            Storage::Sparse(sparse) => sparse.shape(),
        }
    }

    /// The number of samples.
    #[inline]
    pub fn n_rows(&self) -> usize {
        self.shape().0
    }

    /// The number of features.
    #[inline]
    pub fn n_columns(&self) -> usize {
        self.shape().1
    }

    /// Whether the storage is sparse.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse(_))
    }

    /// Whether the entries are `f32`.
    pub fn is_f32(&self) -> bool {
        match self.storage {
            Storage::Dense(dense) => matches!(dense, Dense::F32(_)),
            Storage::Sparse(sparse) => sparse.is_f32(),
        }
    }

    /// The matrix itself, if it is dense and of type `T`.
    #[inline]
    pub fn as_mat<T: Float>(&self) -> Option<MatRef<'a, T>> {
        match self.storage {
            Storage::Dense(dense) => T::from_dense(dense),
            Storage::Sparse(_) => None,
        }
    }

    /// The transposed matrix, without offsets, factors or names.
    #[must_use]
    pub fn transpose(&self) -> Self {
        match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| matrix.transpose().into()),
            Storage::Sparse(sparse) => sparse.transpose().into(),
        }
    }

    /// One entry, or `None` outside the matrix. Meant for looking, not for loops.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        (row < self.n_rows() && column < self.n_columns()).then(|| match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| matrix[(row, column)].to_f64()),
            Storage::Sparse(sparse) => sparse.entry(row, column),
        })
    }

    /// Calls `visit(row, column, value)` for each stored entry, in the order of storage.
    #[inline]
    pub fn for_each_stored(&self, mut visit: impl FnMut(usize, usize, f64)) {
        match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| visit_dense(matrix, &mut visit)),
            Storage::Sparse(sparse) => sparse.for_each_stored(visit),
        }
    }

    /// A dense `f64` copy, as a faer matrix.
    pub fn to_mat(&self) -> Result<Mat<f64>> {
        let mut copy = try_mat("a dense copy of x", self.n_rows(), self.n_columns())?;
        self.for_each_stored(|row, column, value| copy[(row, column)] += value);
        Ok(copy)
    }

    /// Requires that no entry is NaN or infinite. The error names the first such row.
    pub fn check_finite(&self) -> Result<()> {
        let all_finite = match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| dense_is_finite(matrix)),
            Storage::Sparse(sparse) => sparse.buffer_is_finite(),
        };
        let mut first: Option<(usize, usize, f64)> = None;
        if !all_finite {
            self.for_each_stored(|row, column, value| {
                if !value.is_finite() && first.is_none_or(|(i, j, _)| (row, column) < (i, j)) {
                    first = Some((row, column, value));
                }
            });
        }
        let Some((row, column, value)) = first else { return Ok(()) };
        let column = self.names.mention(column);
        let message =
            format!("x is {value} at row {row}, {column}; drop that row or fill the value");
        Err(Error::new(ErrorKind::InvalidData, message))
    }

    /// Explains a result that came out as NaN or infinite: a bad entry, or else overflow.
    ///
    /// This lets a solver skip [`check_finite`](Self::check_finite)'s pass over good data.
    #[cold]
    pub fn non_finite_error(&self) -> Error {
        self.check_finite().err().unwrap_or_else(|| {
            let message =
                "the values are so large or small that the result overflows; rescale them";
            Error::new(ErrorKind::Numerical, message)
        })
    }
}

pub(super) fn whole_rows(length: usize, n_features: usize) -> Result<usize> {
    if n_features == 0 || !length.is_multiple_of(n_features) {
        let message = format!("{length} values do not make whole rows of {n_features} features");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(length / n_features)
}

fn is_by_rows<T>(matrix: MatRef<'_, T>) -> bool {
    let rows_are_closer = matrix.col_stride().unsigned_abs() <= matrix.row_stride().unsigned_abs();
    matrix.nrows() == 1 || (matrix.ncols() > 1 && rows_are_closer)
}

#[inline]
fn visit_dense<T: Float>(matrix: MatRef<'_, T>, visit: &mut impl FnMut(usize, usize, f64)) {
    let by_rows = is_by_rows(matrix);
    let lines = if by_rows { matrix.transpose() } else { matrix };
    for (line, values) in lines.col_iter().enumerate() {
        for (position, value) in values.iter().enumerate() {
            let (row, column) = if by_rows { (line, position) } else { (position, line) };
            visit(row, column, value.to_f64());
        }
    }
}

fn dense_is_finite<T: Float>(matrix: MatRef<'_, T>) -> bool {
    let lines = if is_by_rows(matrix) { matrix.transpose() } else { matrix };
    lines.col_iter().all(|line| match line.try_as_col_major() {
        Some(contiguous) => slice_is_finite(contiguous.as_slice()),
        None => line.iter().all(|value| value.to_f64().is_finite()),
    })
}
