//! The fitted model of every regression.

use std::fmt;

use statlearn_compute::simd::{Vector, lanes};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Error, ErrorKind, Features, Names, Report, Result, check, impl_model};

use super::coefficients::Coefficients;
use super::effects::Effects;
use crate::{Family, Link};

/// What one mean costs, in multiply-adds.
const LINK_WORK: usize = 16;

/// A model whose mean is g⁻¹(intercept + x·coefficients + offset), for its family's link g.
///
/// ```
/// use statlearn_linear_models::LinearModel;
///
/// let model = LinearModel::new(1.0, vec![2.0, -1.0])?;
/// assert_eq!(model.predict(&[[3.0, 4.0]])?, [3.0]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct LinearModel {
    pub(crate) fitted: Coefficients,
    pub(crate) family: Family,
}

impl LinearModel {
    /// A Gaussian model with known coefficients.
    pub fn new(intercept: f64, coefficients: Vec<f64>) -> Result<Self> {
        Self::of_family(Family::gaussian(), intercept, coefficients)
    }

    /// A model of any family with known coefficients.
    pub fn of_family(family: Family, intercept: f64, coefficients: Vec<f64>) -> Result<Self> {
        family.check()?;
        Ok(Self {
            fitted: Coefficients::new(vec![intercept], coefficients, true).checked()?,
            family,
        })
    }

    pub(crate) fn gaussian(fitted: Coefficients) -> Self {
        Self { fitted, family: Family::gaussian() }
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.fitted.names
    }

    /// The effects of the factors that it absorbed, if any.
    pub fn effects(&self) -> Option<&Effects> {
        self.fitted.effects.as_ref()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.fitted.n_features()
    }

    /// The slope of each column, in the column's own units.
    pub fn coefficients(&self) -> &[f64] {
        &self.fitted.slopes
    }

    /// The intercept; 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.fitted.intercepts[0]
    }

    /// The family, with the negative binomial's shape as estimated.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The number of independent columns, counting the intercept and any absorbed effects.
    pub fn rank(&self) -> usize {
        self.fitted.rank()
    }

    /// The columns that are combinations of the intercept and the others. Where there are any, many
    /// fits are equally good, and this is the one of least ‖coefficients‖. But if they are dependent
    /// only up to rounding, and that would spoil the fit, their slopes are 0. A penalised fit lists none.
    pub fn dependent_columns(&self) -> &[usize] {
        &self.fitted.dependent
    }

    /// How the solver ended.
    pub fn report(&self) -> &Report {
        &self.fitted.report
    }

    /// intercept + x·coefficients + offset, for each row.
    pub fn linear_predictor<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.fitted.predictors(x.into())
    }

    /// The mean of each row: for the binomial family, the probability of a success.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        let mut values = self.fitted.predictors(x.into())?;
        to_means(self.family.link(), &mut values)?;
        Ok(values)
    }
}

impl_model!(Predict<Vec<f64>> for LinearModel);

impl fmt::Display for LinearModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "linear model ({}) {}", self.family, self.fitted.summary())
    }
}

/// Replaces linear predictors with their means.
pub(crate) fn invert_link(link: Link, values: &mut [f64]) {
    parallel::for_each_chunk(values, parallel::block_length(LINK_WORK), |_, chunk| {
        dispatch!(|simd| for values in chunk.chunks_mut(lanes(simd)) {
            link.inverse(Vector::load_partial(simd, values)).mean.store_partial(values);
        });
    });
}

/// Replaces linear predictors with their means, which must be finite.
pub(crate) fn to_means(link: Link, values: &mut [f64]) -> Result<()> {
    if link == Link::Identity {
        return Ok(());
    }
    invert_link(link, values);
    let must_be = match link {
        Link::Log => {
            "finite: that row's linear predictor is so large that its exponential overflows"
        }
        _ => "finite: that row lies outside the range where the link is defined",
    };
    check::each("the mean", values, must_be, f64::is_finite)
        .map_err(|error| Error::new(ErrorKind::Numerical, error.to_string()))
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Coefficients, Family, LinearModel, Result, check};
    use crate::models::coefficients::wire::{CoefficientsV1, CoefficientsV2};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Layout<C> {
        family: Family,
        coefficients: C,
    }

    type V1 = Layout<CoefficientsV1>;
    type V2 = Layout<CoefficientsV2>;

    fn migrate(V1 { family, coefficients }: V1) -> Result<V2> {
        Ok(V2 { family, coefficients: coefficients.migrate()? })
    }

    impl LinearModel {
        fn to_wire(&self) -> V2 {
            V2 { family: self.family, coefficients: self.fitted.to_wire() }
        }

        fn from_wire(wire: V2) -> Result<Self> {
            let fitted = Coefficients::from_wire(wire.coefficients)?;
            check::length("intercepts", fitted.n_outputs(), 1)?;
            Ok(Self { fitted, family: wire.family })
        }
    }

    statlearn_core::saved_model!(LinearModel as "LinearModel", version 2 as V2, version 1 as V1 => migrate);
}
