//! Functions of each row that learn nothing, and keep zeros as zeros.

use std::fmt;

use statlearn_compute::simd::Element;
use statlearn_compute::slices::{all_finite, dot};
use statlearn_compute::{Frame, parallel, try_huge_zeros};
use statlearn_core::{
    Accepts, Axis, Compressed, Data, Error, ErrorKind, Features, Names, OwnedFeatures, Result,
    Step, Takes, impl_fit, impl_model,
};

const ACCEPTS: Accepts = Accepts::any_layout("a map of rows");
/// What a logarithm costs, in multiply-adds.
const ENTRY_WORK: usize = 32;

/// A row's length.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Norm {
    /// The sum of the absolute values.
    L1,
    /// The Euclidean length.
    #[default]
    L2,
    /// The largest absolute value.
    Max,
}

/// Scales each row to length 1, as scikit-learn's `Normalizer` does. A row of zeros stays so.
///
/// ```
/// let map = statlearn_linalg_utils::Normalize::new().fit(&[[3.0, 4.0]])?;
/// assert_eq!(map.transform(&[[30.0, 40.0]])?.get(0, 1), Some(0.8));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Normalize {
    norm: Norm,
}

impl Normalize {
    /// By the Euclidean length.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kind of length.
    #[must_use]
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm }
    }

    /// Fixes the columns.
    pub fn fit_with(&self, data: Data<'_>) -> Result<RowMap> {
        RowMap::fit(Function::Normalize(self.norm), data)
    }
}

/// Replaces each x, which must be above −1, with ln(1 + x). It suits counts and amounts.
///
/// ```
/// let map = statlearn_linalg_utils::Log1p::new().fit(&[[0.0, 1.0]])?;
/// assert_eq!(map.transform(&[[0.0, 1.0]])?.get(0, 1), Some(2_f64.ln()));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Log1p;

impl Log1p {
    /// It has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Fixes the columns.
    pub fn fit_with(&self, data: Data<'_>) -> Result<RowMap> {
        RowMap::fit(Function::Log1p, data)
    }
}

macro_rules! keeps_sparse {
    ($($step:ty),+) => {$(
        impl_fit!($step => RowMap);

        impl Step for $step {
            type Target = ();

            fn takes(&self, next: Takes) -> Takes {
                next.min(Takes::Sparse)
            }
        }
    )+};
}

keeps_sparse!(Normalize, Log1p);
#[cfg(feature = "serde")]
statlearn_core::configurable!(Normalize::new(), norm: Norm);
#[cfg(feature = "serde")]
statlearn_core::configurable!(Log1p::new());

#[derive(Debug, Clone, Copy, PartialEq)]
enum Function {
    Normalize(Norm),
    Log1p,
}

impl Function {
    /// Maps a whole row, or just its nonzero entries.
    fn apply(self, row: &mut [f64]) {
        let Self::Normalize(norm) = self else {
            return row.iter_mut().for_each(|x| *x = x.ln_1p());
        };
        let largest = row.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
        if largest == 0.0 {
            return;
        }
        // This first scaling keeps the sums from overflow and underflow.
        row.iter_mut().for_each(|x| *x /= largest);
        let length = match norm {
            Norm::L1 => row.iter().map(|x| x.abs()).sum(),
            Norm::L2 => dot(row, row).sqrt(),
            Norm::Max => return,
        };
        row.iter_mut().for_each(|x| *x /= length);
    }
}

/// A fitted [`Normalize`] or [`Log1p`].
#[derive(Debug, Clone, PartialEq)]
pub struct RowMap {
    function: Function,
    n_features: usize,
    names: Names,
    output_names: Names,
}

impl_model!(Transform for RowMap);

impl RowMap {
    fn fit(function: Function, data: Data<'_>) -> Result<Self> {
        ACCEPTS.unsupervised(&data)?;
        data.x().check_finite()?;
        Self::new(function, data.x().n_columns(), data.x().column_names().clone())
    }

    fn new(function: Function, n_features: usize, names: Names) -> Result<Self> {
        statlearn_core::check::at_least("the number of features", n_features, 1)?;
        names.check_length(n_features)?;
        let output_names = match (function, names.columns()) {
            (Function::Log1p, Some(columns)) => Names::with_terms(
                columns.iter().map(|name| format!("log1p({name})")).collect(),
                names.terms().to_vec(),
            )?,
            _ => names.clone(),
        };
        Ok(Self { function, n_features, names, output_names })
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// The mapped rows. Sparse stays sparse.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        ACCEPTS.prediction(x, self.n_features)?;
        self.names.check(x)?;
        let mapped = if x.is_sparse() {
            self.of_sparse(x)
        } else if x.is_f32() {
            self.of_dense::<f32>(x)
        } else {
            self.of_dense::<f64>(x)
        };
        Ok(mapped?.with_names(self.output_names.clone()))
    }

    fn of_sparse(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let rows = Compressed::new(x, Axis::Rows)?;
        let mut mapped = Compressed::empty(Axis::Rows, self.n_features)?;
        let mut entries = Vec::new();
        for row in 0..rows.n_lines() {
            let (columns, values) = rows.line(row);
            values.clone_into(&mut entries);
            self.function.apply(&mut entries);
            if !all_finite(&entries) {
                return Err(bad_entry(Features::from(&rows).names(x.column_names())));
            }
            mapped.push_line(columns.iter().map(|&j| j as usize).zip(entries.iter().copied()))?;
        }
        Ok(mapped.into())
    }

    fn of_dense<T: Element>(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        let p = self.n_features;
        let frame = Frame::identity(p);
        let mut mapped: Vec<T> = try_huge_zeros("the mapped features", x.n_rows(), p)?;
        let height = parallel::block_length(ENTRY_WORK * p);
        let are_finite =
            parallel::map(mapped.chunks_mut(height * p).enumerate(), |(index, block)| {
                let mut rows = vec![0.0; block.len()];
                frame.pack_rows(x, index * height..index * height + block.len() / p, &mut rows, p);
                rows.chunks_exact_mut(p).for_each(|row| self.function.apply(row));
                block.iter_mut().zip(&rows).for_each(|(entry, &value)| *entry = T::from_f64(value));
                all_finite(&rows)
            });
        if are_finite.contains(&false) {
            return Err(bad_entry(x));
        }
        OwnedFeatures::row_major(mapped, p)
    }
}

/// Explains a result that is not finite.
fn bad_entry(x: Features<'_>) -> Error {
    x.check_finite().err().unwrap_or_else(|| {
        let mut first = (usize::MAX, 0);
        x.for_each_stored(|row, column, value| {
            first = if value <= -1.0 { first.min((row, column)) } else { first }
        });
        let message = format!(
            "Log1p needs values above -1, but x has another at row {}, {}",
            first.0,
            x.column_names().mention(first.1)
        );
        Error::new(ErrorKind::InvalidData, message)
    })
}

impl fmt::Display for RowMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.function {
            Function::Normalize(norm) => {
                write!(f, "Rows of {} features at {norm:?} length 1", self.n_features)
            }
            Function::Log1p => write!(f, "ln(1 + x) of {} features", self.n_features),
        }
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::saved::Named;

    use super::{Function, Norm, Result, RowMap};

    #[derive(serde::Serialize, serde::Deserialize)]
    enum FunctionV1 {
        L1,
        L2,
        Max,
        Log1p,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        function: FunctionV1,
        n_features: usize,
    }

    impl RowMap {
        fn to_wire(&self) -> Named<V1> {
            let function = match self.function {
                Function::Normalize(Norm::L1) => FunctionV1::L1,
                Function::Normalize(Norm::L2) => FunctionV1::L2,
                Function::Normalize(Norm::Max) => FunctionV1::Max,
                Function::Log1p => FunctionV1::Log1p,
            };
            Named::new(&self.names, V1 { function, n_features: self.n_features })
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { function, n_features }) = wire.split()?;
            let function = match function {
                FunctionV1::L1 => Function::Normalize(Norm::L1),
                FunctionV1::L2 => Function::Normalize(Norm::L2),
                FunctionV1::Max => Function::Normalize(Norm::Max),
                FunctionV1::Log1p => Function::Log1p,
            };
            Self::new(function, n_features, names)
        }
    }

    statlearn_core::saved_model!(RowMap as "RowMap", version 1 as Named<V1>);
}
