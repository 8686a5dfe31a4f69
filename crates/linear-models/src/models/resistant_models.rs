//! The fitted models of quantile and Huber regression.

use std::fmt;
use std::ops::Deref;

use statlearn_core::{Features, Predict, Result};

use super::linear_model::LinearModel;

/// The fit of a [`QuantileRegression`](crate::QuantileRegression). It has the coefficients and the
/// predictions of a [`LinearModel`].
#[derive(Debug, Clone, PartialEq)]
pub struct QuantileModel {
    pub(crate) linear: LinearModel,
    pub(crate) tau: f64,
}

impl QuantileModel {
    /// The share of the responses that lie below the fit.
    pub fn tau(&self) -> f64 {
        self.tau
    }
}

impl fmt::Display for QuantileModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "regression of the quantile {} {}", self.tau, self.linear.fitted.summary())
    }
}

/// The fit of a [`Huber`](crate::Huber) regression. It has the coefficients and the predictions of a
/// [`LinearModel`].
#[derive(Debug, Clone, PartialEq)]
pub struct HuberModel {
    pub(crate) linear: LinearModel,
    pub(crate) threshold: f64,
    pub(crate) scale: f64,
}

impl HuberModel {
    /// The median absolute residual over 0.6745, which estimates σ for normal errors.
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// The number of scales beyond which a residual's influence is capped.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }
}

impl fmt::Display for HuberModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Huber regression of scale {:.3e} {}", self.scale, self.linear.fitted.summary())
    }
}

/// Gives a model the methods of its field `linear`.
macro_rules! like_linear_model {
    ($($model:ty),+) => {$(
        impl Deref for $model {
            type Target = LinearModel;

            fn deref(&self) -> &LinearModel {
                &self.linear
            }
        }

        impl Predict for $model {
            type Output = Vec<f64>;

            fn predict(&self, x: Features<'_>) -> Result<Vec<f64>> {
                self.linear.predict(x)
            }
        }

        impl $model {
            /// The fitted value of each row.
            pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
                self.linear.predict(x)
            }
        }
    )+};
}

pub(super) use like_linear_model;

like_linear_model!(QuantileModel, HuberModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::{check, saved_model};

    use super::{HuberModel, LinearModel, QuantileModel, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct QuantileV1 {
        linear: LinearModel,
        tau: f64,
    }

    impl QuantileModel {
        fn to_wire(&self) -> QuantileV1 {
            QuantileV1 { linear: self.linear.clone(), tau: self.tau }
        }

        fn from_wire(QuantileV1 { linear, tau }: QuantileV1) -> Result<Self> {
            check::proper_fraction("tau", tau)?;
            Ok(Self { linear, tau })
        }
    }

    saved_model!(QuantileModel as "QuantileModel", version 1 as QuantileV1);

    #[derive(serde::Serialize, serde::Deserialize)]
    struct HuberV1 {
        linear: LinearModel,
        threshold: f64,
        scale: f64,
    }

    impl HuberModel {
        fn to_wire(&self) -> HuberV1 {
            HuberV1 { linear: self.linear.clone(), threshold: self.threshold, scale: self.scale }
        }

        fn from_wire(HuberV1 { linear, threshold, scale }: HuberV1) -> Result<Self> {
            check::positive("threshold", threshold)?;
            check::non_negative("scale", scale)?;
            Ok(Self { linear, threshold, scale })
        }
    }

    saved_model!(HuberModel as "HuberModel", version 1 as HuberV1);
}
