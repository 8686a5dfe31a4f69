//! The numerical kernels that statlearn's algorithms share.
//!
//! Two things here are for everyone: [`Standardize`], and [`Moments`], which lets data larger than
//! memory be fitted in one pass. The rest is for writing solvers.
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
//!
//! | kernel | where |
//! |---|---|
//! | a shifted, weighted Gram matrix | [`gram()`], [`Rows::moments`] |
//! | a distance tile with a pluggable ending | [`distance`] |
//! | one pass giving Xβ, a loss and Xᵀr | [`Design::pass`] |
//! | vector exp and log | [`simd::Vector`] |
//! | selection | [`selection`] |

mod by_rows;
mod contiguous;
pub mod dense;
mod design;
pub mod distance;
pub mod distributions;
mod gram;
mod least_squares;
mod moments;
mod pack;
mod pages;
pub mod parallel;
pub mod selection;
pub mod simd;
pub mod slices;
mod spectrum;
mod standardize;
mod triangular;

pub use by_rows::ByRows;
pub use contiguous::as_row_major_slice;
pub use design::{Design, Interleaved, PassSums, Visitor};
pub use gram::{FillTile, gram, mirror_lower};
pub use least_squares::{DualFactor, Factor, LeastSquares, NullSpace, Solution, exact_residuals};
pub use moments::{ColumnSummary, Moments, Rows, sample_divisor};
pub use pack::Frame;
pub use pages::{
    add_zero_columns, prefer_huge_pages, try_huge_mat, try_huge_zeros, try_reserve_huge_mat,
};
pub use spectrum::{Spectrum, TRUSTED_RATIO, Weighted};
pub use standardize::{Standardize, StandardizeModel};
#[cfg(feature = "ndarray")]
pub use statlearn_core::ToNdarray;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, Number, OwnedFeatures, Result, Transform, faer,
};
