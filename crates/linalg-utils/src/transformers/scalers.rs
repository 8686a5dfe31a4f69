//! Scalings by each column's quantiles.

use statlearn_compute::parallel;
use statlearn_core::{Accepts, Data, Result, impl_fit, impl_step, with_dense};
use statlearn_core::{Float, Storage};

use crate::{StandardizeModel, interpolated_quantile, sample_divisor};

/// What a few quantiles cost for each value, in multiply-adds.
const QUANTILE_WORK: usize = 64;

/// Subtracts each column's median, and divides by its interquartile range, so that outliers set neither.
///
/// A column whose quartiles are equal is centered but not scaled. It takes dense features, and
/// linear time. It matches scikit-learn's `RobustScaler`.
///
/// ```
/// let model = statlearn_linalg_utils::RobustScale::new().fit(&[[1.0], [2.0], [3.0], [4.0], [900.0]])?;
/// assert_eq!((model.means(), model.scales()), (&[3.0][..], &[2.0][..]));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RobustScale;

impl RobustScale {
    /// It has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Learns each column's weighted quartiles.
    pub fn fit_with(&self, data: Data<'_>) -> Result<StandardizeModel> {
        Accepts::dense("RobustScale").unsupervised(&data)?;
        if data.sample_weights().is_some() {
            // Quartiles are interpolated among the copies of the rows, so there must be several.
            sample_divisor(data.total_weight())?;
        }
        by_column(data, |values| {
            let quantile = |share| interpolated_quantile(values, data.sample_weights(), share);
            Ok((quantile(0.5)?, quantile(0.75)? - quantile(0.25)?))
        })
    }
}

/// Maps each column's training range to [0, 1].
///
/// A constant column becomes 0. It takes dense features, and matches scikit-learn's `MinMaxScaler`.
///
/// ```
/// let model = statlearn_linalg_utils::MinMaxScale::new().fit(&[[10.0], [30.0]])?;
/// assert_eq!(model.transform(&[[15.0]])?.get(0, 0), Some(0.25));
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MinMaxScale;

impl MinMaxScale {
    /// It has no settings.
    pub fn new() -> Self {
        Self
    }

    /// Learns each column's range over the rows that have weight.
    pub fn fit_with(&self, data: Data<'_>) -> Result<StandardizeModel> {
        Accepts::dense("MinMaxScale").unsupervised(&data)?;
        by_column(data, |values| {
            let has_weight =
                |row: &usize| data.sample_weights().is_none_or(|weights| weights[*row] > 0.0);
            let values = (0..values.len()).filter(has_weight).map(|row| values[row]);
            let least = values.clone().fold(f64::INFINITY, f64::min);
            Ok((least, values.fold(f64::NEG_INFINITY, f64::max) - least))
        })
    }
}

impl_fit!(RobustScale => StandardizeModel);
impl_fit!(MinMaxScale => StandardizeModel);
impl_step!(RobustScale: () => Dense; MinMaxScale: () => Dense);
#[cfg(feature = "serde")]
statlearn_core::configurable!(RobustScale::new());
#[cfg(feature = "serde")]
statlearn_core::configurable!(MinMaxScale::new());

/// A scaling of dense features, given a column's center and spread.
fn by_column(
    data: Data<'_>,
    center_and_spread: impl Fn(&[f64]) -> Result<(f64, f64)> + Sync,
) -> Result<StandardizeModel> {
    let x = data.x();
    x.check_finite()?;
    let precision = if x.is_f32() { f64::from(f32::EPSILON) } else { f64::EPSILON };
    let of_column = |j: usize| {
        let Storage::Dense(dense) = x.storage() else {
            unreachable!("sparse features were refused")
        };
        let values: Vec<f64> =
            with_dense!(dense, |matrix| matrix.col(j).iter().map(|value| value.to_f64()).collect());
        let (center, spread) = center_and_spread(&values)?;
        // A spread in the last bit is rounding, and must not be magnified.
        Ok((center, if spread > precision * center.abs() { spread } else { 1.0 }))
    };
    let columns = parallel::map_sized(0..x.n_columns(), QUANTILE_WORK * x.n_rows(), of_column);
    let (centers, spreads) = columns.into_iter().collect::<Result<_>>()?;
    let model = StandardizeModel::new(centers, spreads).map_err(|_| x.non_finite_error())?;
    model.named(x.column_names().clone())
}
