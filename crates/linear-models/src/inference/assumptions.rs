//! What inference takes for granted.

use std::borrow::Cow;

use statlearn_compute::slices::sum;
use statlearn_core::{Data, Error, ErrorKind, Factors, Result};

use crate::settings::setters;

/// How the covariance of the coefficients is estimated.
///
/// The robust kinds stay valid when the variance is not what the family says. They match R's
/// `sandwich::vcovHC`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum StandardErrors {
    /// From the family's variance and the dispersion.
    #[default]
    Classical,
    /// White's sandwich.
    Hc0,
    /// HC0 times n/(n − rank).
    Hc1,
    /// Each squared residual over 1 − leverage.
    Hc2,
    /// Each squared residual over (1 − leverage)².
    Hc3,
    /// For rows in the order of time, whose errors may be correlated over this many rows (Newey and
    /// West, 1987). It matches `sandwich::NeweyWest(lag = lags, prewhite = FALSE)`.
    NeweyWest {
        /// About n^¼ is usual.
        lags: usize,
    },
}

/// What sample weights mean. The coefficients are the same under each meaning, and their errors are
/// not. So inference on weighted data needs to be told.
///
/// ```
/// use statlearn_linear_models::{Data, Ols, WeightsAre};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
/// let data = Data::new(&x, &y).weights(&[5.0, 1.0, 1.0, 3.0]);
/// let model = Ols::new().fit_with(data)?;
/// assert_eq!(model.inference_with(data, WeightsAre::Counts)?.n_observations(), 10.0);
/// assert_eq!(model.inference_with(data, WeightsAre::Precisions)?.n_observations(), 4.0);
/// assert!(model.inference(data).is_err());
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub enum WeightsAre {
    /// Weight 3 is three observations, so n is the total weight. Leverages and residuals are those
    /// of one copy.
    Counts,
    /// Weight 3 is one observation with a third of the variance, so n is the number of rows of
    /// positive weight. This is R's meaning.
    Precisions,
    /// Weight 3 is one observation that stands for three in the population, as in a survey. The
    /// weights are scaled to average 1, and the standard errors are robust: HC1, unless set.
    Sampling,
}

/// The choices behind an [`Inference`](crate::Inference). A [`StandardErrors`] or a [`WeightsAre`]
/// can stand for the assumptions that set it alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Assumptions {
    errors: Option<StandardErrors>,
    weights: Option<WeightsAre>,
}

/// [`Assumptions`], with any [clusters](Assumptions::clusters) that they borrow. Whatever can stand for
/// the assumptions can stand for this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WithClusters<'a> {
    assumptions: Assumptions,
    clusters: Option<&'a Factors>,
}

impl<A: Into<Assumptions>> From<A> for WithClusters<'_> {
    fn from(assumptions: A) -> Self {
        Self { assumptions: assumptions.into(), clusters: None }
    }
}

/// [`Assumptions`] that have been checked against some data.
pub(super) struct Plan<'a> {
    /// `None` if it was not stated and the weights only select rows.
    pub meaning: Option<WeightsAre>,
    pub errors: StandardErrors,
    pub clusters: Option<&'a Factors>,
    /// Sampling weights average 1.
    pub weights: Option<Cow<'a, [f64]>>,
}

impl Plan<'_> {
    /// The data with these weights.
    pub(super) fn weighted<'d, Y>(&'d self, data: Data<'d, Y>) -> Data<'d, Y> {
        self.weights.as_deref().map_or(data, |weights| data.weights(weights))
    }

    /// The number of observations that each row stands for.
    pub(super) fn copies(&self, n_rows: usize) -> Vec<f64> {
        match (self.meaning, self.weights.as_deref()) {
            (_, None) => vec![1.0; n_rows],
            (Some(WeightsAre::Counts), Some(weights)) => weights.to_vec(),
            (_, Some(weights)) => weights.iter().map(|&weight| f64::from(weight > 0.0)).collect(),
        }
    }

    /// Such as "; weights are counts".
    pub(super) fn describe_weights(&self) -> &'static str {
        match self.meaning {
            Some(WeightsAre::Counts) => "; weights are counts",
            Some(WeightsAre::Precisions) => "; weights are precisions",
            Some(WeightsAre::Sampling) => "; weights are sampling weights",
            None => "",
        }
    }
}

impl Assumptions {
    /// Classical standard errors, for data without weights.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the kind of standard errors.
        standard_errors(kind: StandardErrors) => errors = Some(kind);
        /// Sets what the weights mean.
        weights_are(meaning: WeightsAre) => weights = Some(meaning);
    }

    /// Lets the errors be correlated within each level of one factor, or of either of two (Cameron,
    /// Gelbach and Miller, 2011). It matches `sandwich::vcovCL(type = "HC1")`, unless HC0 is set. A t or
    /// F test then has one degree of freedom fewer than the fewest clusters.
    ///
    /// ```
    /// use statlearn_linear_models::{Assumptions, Data, Factors, Ols};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]], [0.0, 2.0, 1.0, 3.0, 6.0, 5.0]);
    /// let schools = Factors::new().with("school", [0, 0, 1, 1, 2, 2]);
    /// let clustered = Assumptions::new().clusters(&schools);
    /// assert_eq!(Ols::new().fit(&x, &y)?.inference_with(Data::new(&x, &y), clustered)?.test_df(), 2.0);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    #[must_use]
    pub fn clusters(self, factors: &Factors) -> WithClusters<'_> {
        WithClusters { assumptions: self, clusters: Some(factors) }
    }
}

impl<'a> WithClusters<'a> {
    /// For data whose lengths have been checked.
    pub(super) fn plan<Y>(&self, data: Data<'a, Y>) -> Result<Plan<'a>> {
        let meaning =
            self.assumptions.meaning(only_select(data.sample_weights().unwrap_or_default()))?;
        let errors = self.assumptions.errors(self.clusters.is_some())?;
        if let Some(clusters) = self.clusters {
            clusters.check_rows(data.n_rows())?;
            check_clusters(clusters.names().len())?;
        }
        let weights = data.sample_weights().map(|weights| match meaning {
            Some(WeightsAre::Sampling) => {
                let mean = sum(weights) / weights.iter().filter(|&&w| w > 0.0).count() as f64;
                weights.iter().map(|weight| weight / mean).collect()
            }
            _ => Cow::Borrowed(weights),
        });
        Ok(Plan { meaning, errors, clusters: self.clusters, weights })
    }
}

/// Whether weights are all 0 or 1, and so mean the same under every meaning.
pub(super) fn only_select(weights: &[f64]) -> bool {
    weights.iter().all(|&weight| weight == 0.0 || weight == 1.0)
}

pub(super) fn check_clusters(n_factors: usize) -> Result<()> {
    match n_factors {
        1 | 2 => Ok(()),
        _ => Err(Error::setting("the number of factors to cluster by", n_factors, "1 or 2")),
    }
}

impl Assumptions {
    /// What these weights mean. `None` if it was not stated and they only select rows.
    pub(super) fn meaning(&self, only_select: bool) -> Result<Option<WeightsAre>> {
        if self.weights.is_some() || only_select {
            return Ok(self.weights);
        }
        let message = "the standard errors depend on what the weights mean; call inference_with and \
                       pass WeightsAre::Counts if weight 3 is three observations, \
                       WeightsAre::Precisions if it is one with a third of the variance, as in R, \
                       or WeightsAre::Sampling if it is one that stands for three in the population";
        Err(Error::new(ErrorKind::InvalidSetting, message))
    }

    pub(super) fn errors(&self, is_clustered: bool) -> Result<StandardErrors> {
        use StandardErrors::{Classical, Hc0, Hc1, NeweyWest};
        let is_sampled = self.weights == Some(WeightsAre::Sampling);
        let errors =
            self.errors.unwrap_or(if is_sampled || is_clustered { Hc1 } else { Classical });
        let must_be = match errors {
            Hc0 | Hc1 => return Ok(errors),
            _ if is_clustered => "HC0 or HC1 with clusters",
            Classical if is_sampled => "one of the robust kinds under sampling weights",
            NeweyWest { .. } if self.weights == Some(WeightsAre::Counts) => {
                "another kind where weights are counts, since the copies of a row have no order in time"
            }
            _ => return Ok(errors),
        };
        Err(Error::setting("standard_errors", format!("{errors:?}"), must_be))
    }
}

impl From<StandardErrors> for Assumptions {
    fn from(kind: StandardErrors) -> Self {
        Self::new().standard_errors(kind)
    }
}

impl From<WeightsAre> for Assumptions {
    fn from(meaning: WeightsAre) -> Self {
        Self::new().weights_are(meaning)
    }
}
