//! A fitted partial least squares regression.

use std::fmt;

use statlearn_compute::product;
use statlearn_compute::slices::dot;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Error, ErrorKind, Features, Names, OwnedFeatures, Result, brief_debug, impl_model,
};

use super::components::Components;
use crate::loadings::Loadings;
use crate::naming::Naming;
use crate::projection::Affine;

const PREFIX: &str = "PLS";

/// A fitted [`Pls`](crate::Pls). It predicts, and it transforms rows into their scores.
#[derive(Clone, PartialEq)]
pub struct PlsModel {
    components: Components,
    /// A column for each response.
    coefficients: Mat<f64>,
    cv_errors: Vec<f64>,
    naming: Naming,
}

brief_debug!(PlsModel { coefficients, cv_errors });
impl_model!(Predict<Vec<f64>> for PlsModel);
impl_model!(Transform for PlsModel);

impl PlsModel {
    pub(super) fn new(components: Components, cv_errors: Vec<f64>, names: &Names) -> Result<Self> {
        let naming = Naming::new(names, PREFIX, components.rotations.shape())?;
        let coefficients =
            product(components.rotations.as_ref(), components.y_loadings.transpose());
        if !coefficients.is_all_finite() {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the coefficients overflow; rescale x or y",
            ));
        }
        Ok(Self { components, coefficients, cv_errors, naming })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.naming.features
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.coefficients.nrows()
    }

    /// The number of components kept.
    pub fn n_components(&self) -> usize {
        self.components.rotations.ncols()
    }

    /// The slopes, in the original units, with a row for each response.
    pub fn coefficients(&self) -> MatRef<'_, f64> {
        self.coefficients.transpose()
    }

    /// The intercept of each response.
    pub fn intercepts(&self) -> Vec<f64> {
        let Components { x_mean, y_mean, .. } = &self.components;
        let intercept = |(c, mean)| mean - dot(self.coefficients.col_as_slice(c), x_mean);
        y_mean.iter().enumerate().map(intercept).collect()
    }

    /// The slopes of the columns of X, standardised if they were, on each component's scores.
    pub fn loading_table(&self) -> Loadings {
        Loadings::new(self.components.x_loadings.clone(), self.names(), PREFIX)
    }

    /// Each component's share of the variance of X.
    pub fn x_variance_ratios(&self) -> &[f64] {
        &self.components.x_ratios
    }

    /// Each component's share of the variance of the responses. Their sum is R².
    pub fn y_variance_ratios(&self) -> &[f64] {
        &self.components.y_ratios
    }

    /// The held-out mean squared error with 0, 1, 2 and more components, summed over the responses;
    /// empty without cross-validation.
    pub fn cv_errors(&self) -> &[f64] {
        &self.cv_errors
    }

    /// The prediction for each row, of a model with one response.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        if self.coefficients.ncols() > 1 {
            let message = "the model has several responses; use predict_many";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.predictions(x.into())
    }

    /// A row for each row of `x`, and a column for each response.
    pub fn predict_many<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        Features::row_major(&self.predictions(x.into())?, self.coefficients.ncols())?.to_mat()
    }

    fn predictions(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let Components { x_mean, y_mean, .. } = &self.components;
        let map = Affine::scoring(x_mean, self.coefficients.as_ref(), &self.naming);
        Affine { offset: y_mean, ..map }.values(x)
    }

    /// The scores, which are uncorrelated in the training rows: a column for each component.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let Components { x_mean, rotations, .. } = &self.components;
        Affine::scoring(x_mean, rotations.as_ref(), &self.naming).apply(x.into())
    }
}

impl fmt::Display for PlsModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |ratios: &[f64]| 100.0 * ratios.iter().sum::<f64>();
        let of_x = percent(self.x_variance_ratios());
        let of_y = percent(self.y_variance_ratios());
        write!(f, "PLS: {} components of {} features, ", self.n_components(), self.n_features())?;
        write!(f, "with {of_x:.1}% of the variance of x and {of_y:.1}% of y")
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};
    use statlearn_core::check;
    use statlearn_core::saved::Named;

    use super::{Components, PlsModel, Result};
    use crate::projection::check_sizes;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        x_mean: Vec<f64>,
        y_mean: Vec<f64>,
        rotations: Vec<f64>,
        x_loadings: Vec<f64>,
        y_loadings: Vec<f64>,
        x_ratios: Vec<f64>,
        y_ratios: Vec<f64>,
        cv_errors: Vec<f64>,
    }

    impl PlsModel {
        fn to_wire(&self) -> Named<V1> {
            let parts = self.components.clone();
            let fitted = V1 {
                x_mean: parts.x_mean,
                y_mean: parts.y_mean,
                rotations: flatten(parts.rotations.as_ref()),
                x_loadings: flatten(parts.x_loadings.as_ref()),
                y_loadings: flatten(parts.y_loadings.as_ref()),
                x_ratios: parts.x_ratios,
                y_ratios: parts.y_ratios,
                cv_errors: self.cv_errors.clone(),
            };
            Named::new(self.names(), fitted)
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, wire) = wire.split()?;
            let k = wire.x_ratios.len();
            check_sizes("x_ratios", &wire.x_ratios)?;
            check_sizes("y_ratios", &wire.y_ratios)?;
            check::length("y_ratios", wire.y_ratios.len(), k)?;
            check::finite("cv_errors", &wire.cv_errors)?;
            for means in [&wire.x_mean, &wire.y_mean] {
                check::at_least("the number of means", means.len(), 1)?;
                check::finite("the means", means)?;
            }
            statlearn_core::try_zeros::<f64>(
                "the coefficients",
                wire.x_mean.len(),
                wire.y_mean.len(),
            )?;
            let components = Components {
                rotations: unflatten("rotations", &wire.rotations, wire.x_mean.len(), k)?,
                x_loadings: unflatten("x_loadings", &wire.x_loadings, wire.x_mean.len(), k)?,
                y_loadings: unflatten("y_loadings", &wire.y_loadings, wire.y_mean.len(), k)?,
                x_mean: wire.x_mean,
                y_mean: wire.y_mean,
                x_ratios: wire.x_ratios,
                y_ratios: wire.y_ratios,
            };
            Self::new(components, wire.cv_errors, &names)
        }
    }

    statlearn_core::saved_model!(PlsModel as "PlsModel", version 1 as Named<V1>);
}
