//! The algebra that statlearn's users and solvers share.
//!
//! - Steps for pipelines: [`Standardize`], [`RobustScale`], [`MinMaxScale`], [`Normalize`], [`Log1p`], and
//!   [`ForColumns`], which applies one to some columns.
//! - [`Moments`], which lets data larger than memory be fitted in one pass.
//! - Decompositions that hold at any scale: [`Cholesky`], [`PivotedQr`], [`Svd`], [`SymmetricEigen`].
//! - [`Distances`] between rows, and the [`distributions`] that tests and intervals need.
//!
//! ```
//! use statlearn_linalg_utils::{Data, Moments, Standardize};
//!
//! let mut moments = Moments::new();
//! for chunk in [[[1.0, 10.0], [2.0, 30.0]], [[3.0, 20.0], [4.0, 40.0]]] {
//!     moments.add_unlabeled(Data::unlabeled(&chunk))?;
//! }
//! assert!((moments.correlation()?[(0, 1)] - 0.8).abs() < 1e-15);
//! assert_eq!(Standardize::new().fit_moments(&moments)?.means(), [2.5, 25.0]);
//! # Ok::<(), statlearn_linalg_utils::Error>(())
//! ```

#[doc(hidden)]
pub mod calibration;
mod dense;
mod distances;
pub mod distributions;
mod histogram;
mod moments;
mod quantile;
mod roots;
mod spectrum;
#[cfg(feature = "stream")]
#[doc(hidden)]
pub mod stream;
mod transformers;

pub use dense::{Cholesky, PivotedQr, Svd, SymmetricEigen, UpdatableCholesky};
pub use distances::Distances;
#[doc(hidden)]
pub use histogram::{Histogram, of_rank_key, rank_key};
pub use moments::{ColumnSummary, Moments, Rows, sample_divisor};
pub use quantile::interpolated_quantile;
pub use roots::{find_root, least_where};
pub use spectrum::{Spectrum, Weighted};
#[cfg(feature = "ndarray")]
pub use statlearn_core::ToNdarray;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, Number, OwnedFeatures, Result, Transform, faer,
};
pub use transformers::*;
