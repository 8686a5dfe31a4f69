//! The owned counterpart of [`Features`].

use faer::{Mat, MatRef};

use super::view::whole_rows;
use super::{Compressed, Factors, Features};
use crate::precision::OwnedValues;
use crate::{Float, Names, Result};

#[derive(Debug, Clone, PartialEq)]
enum OwnedStorage {
    RowMajor { values: OwnedValues, n_rows: usize, n_columns: usize },
    Sparse(Compressed),
}

/// An owned feature matrix, as transforms return it: dense and row-major, or sparse.
///
/// Pass a reference to it wherever [`Features`] are taken. A transform of `f32` input is `f32` too,
/// unless it is sparse.
///
/// ```
/// use statlearn_core::OwnedFeatures;
///
/// let x = OwnedFeatures::from_rows(&[vec![1.0, 2.0], vec![3.0, 4.0]])?;
/// assert_eq!(x.get(1, 0), Some(3.0));
/// assert_eq!(x.to_mat()?.col(1).sum(), 6.0);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct OwnedFeatures {
    storage: OwnedStorage,
    offsets: Option<Vec<f64>>,
    absorbed: Option<Factors>,
    names: Names,
}

crate::brief_debug!(OwnedFeatures { storage, offsets, absorbed, names });

impl OwnedFeatures {
    /// Takes a flat vector that holds one row after another.
    pub fn row_major<T: Float>(values: Vec<T>, n_features: usize) -> Result<Self> {
        let n_rows = whole_rows(values.len(), n_features)?;
        Ok(Self::dense(values, n_rows, n_features))
    }

    /// Copies rows that are stored apart, such as a `Vec<Vec<f64>>`. All must be of one length.
    pub fn from_rows<T: Float>(rows: &[impl AsRef<[T]>]) -> Result<Self> {
        let n_columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            crate::check::length("it", row.as_ref().len(), n_columns)
                .map_err(|error| error.within(format_args!("row {index}")))?;
            values.extend_from_slice(row.as_ref());
        }
        Ok(Self::dense(values, rows.len(), n_columns))
    }

    /// Rows without any column, for a model of the intercept alone.
    pub fn without_columns(n_rows: usize) -> Self {
        Self::dense(Vec::<f64>::new(), n_rows, 0)
    }

    pub(super) fn dense<T: Float>(values: Vec<T>, n_rows: usize, n_columns: usize) -> Self {
        Self::bare(OwnedStorage::RowMajor { values: T::owned(values), n_rows, n_columns })
    }

    fn bare(storage: OwnedStorage) -> Self {
        Self { storage, offsets: None, absorbed: None, names: Names::default() }
    }

    /// The same matrix with these names for its columns.
    #[must_use]
    pub fn with_names(self, names: Names) -> Self {
        Self { names, ..self }
    }

    /// The same matrix with these [offsets](Features::offsets), or with none.
    #[must_use]
    pub fn with_offsets(self, offsets: Option<Vec<f64>>) -> Self {
        Self { offsets, ..self }
    }

    /// The same matrix with these factors to [absorb](Features::absorb), or with none.
    #[must_use]
    pub fn with_absorbed(self, absorbed: Option<Factors>) -> Self {
        Self { absorbed, ..self }
    }

    /// With the offsets and the absorbed factors of other features of the same rows.
    pub(crate) fn with_rows_of(self, x: Features<'_>) -> Self {
        self.with_offsets(x.offsets.map(<[f64]>::to_vec)).with_absorbed(x.absorbed.cloned())
    }

    /// The names of the columns, which may be empty.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// Borrows it.
    pub fn view(&self) -> Features<'_> {
        let view: Features<'_> = match self.storage {
            OwnedStorage::RowMajor { ref values, n_rows, n_columns } => match values {
                OwnedValues::F32(v) => MatRef::from_row_major_slice(v, n_rows, n_columns).into(),
                OwnedValues::F64(v) => MatRef::from_row_major_slice(v, n_rows, n_columns).into(),
            },
            OwnedStorage::Sparse(ref compressed) => compressed.into(),
        };
        Features {
            offsets: self.offsets.as_deref(),
            absorbed: self.absorbed.as_ref(),
            names: &self.names,
            ..view
        }
    }

    /// The number of samples.
    pub fn n_rows(&self) -> usize {
        self.view().n_rows()
    }

    /// The number of features.
    pub fn n_columns(&self) -> usize {
        self.view().n_columns()
    }

    /// One entry, or `None` outside the matrix.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        self.view().get(row, column)
    }

    /// The matrix itself, if it is dense and of type `T`.
    pub fn as_mat<T: Float>(&self) -> Option<MatRef<'_, T>> {
        self.view().as_mat()
    }

    /// A dense `f64` copy, as a faer matrix.
    pub fn to_mat(&self) -> Result<Mat<f64>> {
        self.view().to_mat()
    }
}

impl From<Compressed> for OwnedFeatures {
    fn from(compressed: Compressed) -> Self {
        Self::bare(OwnedStorage::Sparse(compressed))
    }
}
