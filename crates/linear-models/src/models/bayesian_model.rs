//! The posterior of the slopes, and the spread of predictions.

use std::fmt;
use std::ops::Range;

use statlearn_compute::slices::{all_finite, dot};
use statlearn_compute::{ByRows, Design, Frame, add_product};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Features, Names, Result, check, impl_model, try_mat};

use crate::LinearModel;

/// The Gaussian posterior of a [`BayesianRidge`](crate::BayesianRidge).
#[derive(Clone, PartialEq)]
pub struct BayesianModel {
    pub(crate) mean: LinearModel,
    pub(crate) prior_precision: f64,
    pub(crate) noise_precision: f64,
    pub(crate) log_evidence: f64,
    /// The point at which the prediction is surest, and its variance there.
    pub(crate) center: Vec<f64>,
    pub(crate) center_variance: f64,
    /// The directions that the data speak of, and the slopes' variance along each. Along any other,
    /// the prior's variance remains.
    pub(crate) axes: Mat<f64>,
    pub(crate) variances: Vec<f64>,
}

statlearn_core::brief_debug!(BayesianModel {
    mean,
    prior_precision,
    noise_precision,
    log_evidence,
    center,
    center_variance,
    axes,
    variances
});

impl BayesianModel {
    pub(crate) fn checked(self) -> Result<Self> {
        check::positive("prior_precision", self.prior_precision)?;
        check::positive("noise_precision", self.noise_precision)?;
        check::number("log_evidence", self.log_evidence)?;
        check::length("center", self.center.len(), self.coefficients().len())?;
        check::finite("center", &self.center)?;
        check::non_negative("center_variance", self.center_variance)?;
        self.variances
            .iter()
            .try_for_each(|&variance| check::non_negative("a variance", variance))?;
        Ok(self)
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.mean.names()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.mean.n_features()
    }

    /// The posterior mean, as a model.
    pub fn mean(&self) -> &LinearModel {
        &self.mean
    }

    /// The posterior mean of the slopes.
    pub fn coefficients(&self) -> &[f64] {
        self.mean.coefficients()
    }

    /// The posterior mean of the intercept.
    pub fn intercept(&self) -> f64 {
        self.mean.intercept()
    }

    /// α.
    pub fn prior_precision(&self) -> f64 {
        self.prior_precision
    }

    /// β.
    pub fn noise_precision(&self) -> f64 {
        self.noise_precision
    }

    /// The log of the evidence at these precisions.
    pub fn log_evidence(&self) -> f64 {
        self.log_evidence
    }

    /// The prior variance that is left off the axes, if anything is off them.
    fn off_axes_variance(&self) -> f64 {
        if self.axes.ncols() < self.axes.nrows() { self.prior_precision.recip() } else { 0.0 }
    }

    /// The p × p posterior covariance of the slopes.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        let (p, r) = self.axes.shape();
        let off_axes = self.off_axes_variance();
        let mut covariance = try_mat("the posterior covariance", p, p)?;
        covariance.diagonal_mut().fill(off_axes);
        let scaled = Mat::from_fn(p, r, |j, k| self.axes[(j, k)] * (self.variances[k] - off_axes));
        add_product(covariance.as_mut(), 1.0, scaled.as_ref(), self.axes.transpose());
        Ok(covariance)
    }

    /// The predictive mean of each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.mean.predict(x)
    }

    /// The standard deviation of a new y at each row: the noise and the coefficients' spread together.
    pub fn predictive_deviations<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.deviations(x.into())
    }

    fn deviations(&self, x: Features<'_>) -> Result<Vec<f64>> {
        self.mean.fitted.check_rows(x)?;
        let p = self.center.len();
        let off_axes_variance = self.off_axes_variance();
        let at_center = self.noise_precision.recip() + self.center_variance;
        let by_rows = ByRows::new(x)?;
        let x = by_rows.view();
        let frame = Frame::shifted(self.center.clone());
        let fill = |rows: Range<usize>, scores: MatRef<'_, f64>, deviations: &mut [f64]| {
            // Each row's variance along the axes, and its squared distance from their span.
            let mut variances = vec![0.0; rows.len()];
            let mut off_axes = vec![0.0; rows.len()];
            if off_axes_variance > 0.0 {
                let mut centered = vec![0.0; p];
                for (row, squared_length) in rows.zip(&mut off_axes) {
                    frame.pack_rows(x, row..row + 1, &mut centered, p);
                    *squared_length = dot(&centered, &centered);
                }
            }
            for (scores, along) in scores.col_iter().zip(&self.variances) {
                for ((variance, off_axes), score) in
                    variances.iter_mut().zip(&mut off_axes).zip(scores.iter())
                {
                    *variance += along * score * score;
                    *off_axes -= score * score;
                }
            }
            for ((deviation, variance), off_axes) in
                deviations.iter_mut().zip(variances).zip(off_axes)
            {
                // Unlike `max`, `clamp` keeps a NaN.
                *deviation =
                    (at_center + variance + off_axes_variance * off_axes.clamp(0.0, f64::INFINITY))
                        .sqrt();
            }
        };
        let mut deviations = vec![0.0; x.n_rows()];
        Design::about(x, &self.center).fill_from_bands(
            self.axes.as_ref(),
            &mut deviations,
            fill,
        )?;
        if !all_finite(&deviations) {
            return Err(x.non_finite_error());
        }
        Ok(deviations)
    }
}

impl fmt::Display for BayesianModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Bayesian linear model on {} columns, with prior precision {:.3e} and noise precision {:.3e}",
            self.n_features(),
            self.prior_precision,
            self.noise_precision
        )
    }
}

impl_model!(Predict<Vec<f64>> for BayesianModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};

    use super::{BayesianModel, LinearModel, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        mean: LinearModel,
        prior_precision: f64,
        noise_precision: f64,
        log_evidence: f64,
        #[serde(rename = "centre")]
        center: Vec<f64>,
        #[serde(rename = "centre_variance")]
        center_variance: f64,
        axes: Vec<f64>,
        variances: Vec<f64>,
    }

    impl BayesianModel {
        fn to_wire(&self) -> V1 {
            let Self {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                center,
                center_variance,
                axes,
                variances,
            } = self.clone();
            V1 {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                center,
                center_variance,
                axes: flatten(axes.as_ref()),
                variances,
            }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let V1 {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                center,
                center_variance,
                axes,
                variances,
            } = wire;
            let axes = unflatten("axes", &axes, mean.coefficients().len(), variances.len())?;
            Self {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                center,
                center_variance,
                axes,
                variances,
            }
            .checked()
        }
    }

    statlearn_core::saved_model!(BayesianModel as "BayesianModel", version 1 as V1);
}
