//! The samples that a mixture is fitted to: rows of a matrix, or values of any type.

use std::ops::{ControlFlow, Range};

use statlearn_compute::{Frame, parallel, try_huge_zeros};
use statlearn_core::faer::MatRef;
use statlearn_core::{Accepts, Data, Features, Monitor, Names, Progress, Result};

pub(crate) const ACCEPTS: Accepts = Accepts::dense("Mixture");

/// Copying a value from another layout costs about this many multiply-adds.
const COPYING_WORK: usize = 16;
/// The rows that are transposed at a time, in the cache.
const TILE_ROWS: usize = 64;
/// The values that one task checks.
const CHECKED_VALUES: usize = 1 << 18;

pub(crate) type Rows<'a> = Samples<'a, [f64]>;

/// What a [`Component`](crate::Component) gives a density to: `[f64]`, which is a row of a matrix,
/// or any sized type that threads can share.
pub trait Sample: Sync {
    #[doc(hidden)]
    type Item: Sync;

    #[doc(hidden)]
    fn view(items: &[Self::Item]) -> &Self;

    #[doc(hidden)]
    fn numbers(_items: &[Self::Item]) -> Option<&[f64]> {
        None
    }

    #[doc(hidden)]
    fn items(_numbers: &[f64]) -> Option<&[Self::Item]> {
        None
    }
}

impl<T: Sync> Sample for T {
    type Item = T;

    #[inline(always)]
    fn view(items: &[T]) -> &T {
        &items[0]
    }
}

impl Sample for [f64] {
    type Item = f64;

    #[inline(always)]
    fn view(items: &[f64]) -> &[f64] {
        items
    }

    fn numbers(items: &[f64]) -> Option<&[f64]> {
        Some(items)
    }

    fn items(numbers: &[f64]) -> Option<&[f64]> {
        Some(numbers)
    }
}

/// A borrowed list of samples, as a [`Component`](crate::Component) sees it. Rows are finite.
pub struct Samples<'a, S: Sample + ?Sized> {
    items: &'a [S::Item],
    width: usize,
    pub(crate) names: &'a Names,
}

impl<S: Sample + ?Sized> Clone for Samples<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Sample + ?Sized> Copy for Samples<'_, S> {}

impl<S: Sample + ?Sized> std::fmt::Debug for Samples<'_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Samples").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<'a, S: Sample + ?Sized + 'a> Samples<'a, S> {
    /// The number of samples.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len() / self.width
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The samples in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a S> + use<'a, S> {
        self.items.chunks_exact(self.width).map(S::view)
    }

    #[inline(always)]
    pub(crate) fn at(&self, index: usize) -> &'a S {
        S::view(&self.items[index * self.width..][..self.width])
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        Self { items: &self.items[range.start * self.width..range.end * self.width], ..*self }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The samples as rows of numbers, if that is what they are.
    pub(crate) fn rows(&self) -> Option<Samples<'a, [f64]>> {
        S::numbers(self.items).map(|items| Samples { items, width: self.width, names: self.names })
    }

    /// Other rows of the same length, if the samples are rows.
    pub(crate) fn with_rows<'b>(&self, values: &'b [f64]) -> Option<Samples<'b, S>>
    where
        'a: 'b,
    {
        S::items(values).map(|items| Samples { items, width: self.width, names: self.names })
    }
}

impl<'a> Samples<'a, [f64]> {
    /// The length of each row.
    #[inline]
    pub fn n_features(&self) -> usize {
        self.width
    }

    /// The rows as a matrix.
    pub fn as_mat(&self) -> MatRef<'a, f64> {
        MatRef::from_row_major_slice(self.items, self.len(), self.width)
    }

    pub(crate) fn values(&self) -> &'a [f64] {
        self.items
    }
}

enum Items<'a, T> {
    Borrowed(&'a [T]),
    Copied(Vec<T>),
}

/// Samples with their weights and a progress callback: what [`Data`] is for matrices.
///
/// ```
/// use statlearn_clustering::{BinaryProfile, Mixture, Read, SampleData};
///
/// let reads = [Read::new(0, &[true, true]), Read::new(0, &[false, false])];
/// let data = SampleData::new(&reads).weights(&[30.0, 10.0]);
/// let model = Mixture::of(BinaryProfile::new(2), 2).fit(data)?;
/// assert!((model.shares()[0] - 0.75).abs() < 1e-3);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
pub struct SampleData<'a, S: Sample + ?Sized> {
    items: Items<'a, S::Item>,
    width: usize,
    names: Names,
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) monitor: Monitor<'a>,
}

impl<S: Sample + ?Sized> std::fmt::Debug for SampleData<'_, S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SampleData").field("samples", &self.view()).finish_non_exhaustive()
    }
}

impl<'a, T: Sync> SampleData<'a, T> {
    /// Samples of equal weight.
    pub fn new(samples: &'a [T]) -> Self {
        Self {
            items: Items::Borrowed(samples),
            width: 1,
            names: Names::default(),
            weights: None,
            monitor: Monitor::default(),
        }
    }
}

impl<'a, S: Sample + ?Sized> SampleData<'a, S> {
    /// Sets a weight for each sample. Weight 3 means three copies of it, and 0 means none.
    #[must_use]
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Sets a callback, as [`Data::progress`] does.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        let monitor = Data::unlabeled(Features::column::<f64>(&[])).progress(callback).monitor();
        Self { monitor, ..self }
    }

    /// The samples, to hand to a component's own methods.
    pub fn view(&self) -> Samples<'_, S> {
        let items = match &self.items {
            Items::Borrowed(items) => items,
            Items::Copied(items) => items.as_slice(),
        };
        Samples { items, width: self.width, names: &self.names }
    }
}

impl<'a> SampleData<'a, [f64]> {
    /// The rows of a dense matrix, which are copied unless they are contiguous, row-major `f64`.
    pub fn from_rows(x: impl Into<Features<'a>>) -> Result<Self> {
        Self::of_features(x.into())
    }

    fn of_features(x: Features<'a>) -> Result<Self> {
        let p = x.n_columns();
        if p == 0 {
            ACCEPTS.unsupervised(&Data::unlabeled(x))?;
        }
        ACCEPTS.prediction(x, p)?;
        let items = match x.as_mat::<f64>().and_then(statlearn_compute::as_row_major_slice) {
            Some(values) => Items::Borrowed(values),
            None => Items::Copied(row_major_copy(x)?),
        };
        let names = x.column_names().clone();
        let data = Self { items, width: p, names, weights: None, monitor: Monitor::default() };
        let values = data.view().values();
        let is_finite =
            |range: Range<usize>| Features::column(&values[range]).check_finite().is_ok();
        if !parallel::reduce(values.len(), CHECKED_VALUES, is_finite, |a, b| a && b) {
            return Err(x.non_finite_error());
        }
        Ok(data)
    }
}

fn row_major_copy(x: Features<'_>) -> Result<Vec<f64>> {
    let (n, p) = x.shape();
    let mut values = try_huge_zeros("a row-major copy of x", n, p)?;
    let frame = Frame::identity(p);
    let task_rows = parallel::block_length(COPYING_WORK * p);
    parallel::for_each_chunk(&mut values, task_rows * p, |start, rows| {
        for (index, tile) in rows.chunks_mut(TILE_ROWS * p).enumerate() {
            let first = start / p + TILE_ROWS * index;
            frame.pack_rows(x, first..first + tile.len() / p, tile, p);
        }
    });
    Ok(values)
}

/// What a mixture of components for samples of type `S` takes: for rows, anything that converts to
/// [`Features`]; for other types, a reference to a slice, array or `Vec`; or [`SampleData`].
pub trait IntoSamples<'a, S: Sample + ?Sized> {
    /// Checks the samples, and copies them if they need another layout.
    fn into_samples(self) -> Result<SampleData<'a, S>>;
}

impl<'a, X: Into<Features<'a>>> IntoSamples<'a, [f64]> for X {
    fn into_samples(self) -> Result<SampleData<'a, [f64]>> {
        SampleData::from_rows(self)
    }
}

impl<'a, T: Sync, L: AsRef<[T]> + ?Sized> IntoSamples<'a, T> for &'a L {
    fn into_samples(self) -> Result<SampleData<'a, T>> {
        Ok(SampleData::new(self.as_ref()))
    }
}

impl<'a, S: Sample + ?Sized> IntoSamples<'a, S> for SampleData<'a, S> {
    fn into_samples(self) -> Result<Self> {
        Ok(self)
    }
}
