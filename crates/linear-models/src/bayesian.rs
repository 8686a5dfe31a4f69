//! Bayesian linear regression.

use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Float, Result, check, impl_fit, impl_model, try_mat,
};
use statlearn_linalg_utils::dense::{add_product, product};
use statlearn_linalg_utils::slices::{all_finite, dot};
use statlearn_linalg_utils::{ByRows, Design, Frame, Rows};

use crate::coefficients::Coefficients;
use crate::loss::Loss;
use crate::root::find_root;
use crate::settings::{intercept_setter, setters};
use crate::spectral::SpectralFit;
use crate::{Family, Lasso, LinearModel, Ridge};

/// The prior of each slope, about 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Prior {
    /// N(0, deviation²).
    Gaussian {
        /// The standard deviation τ.
        deviation: f64,
    },
    /// The density exp(−|β|/scale)/(2·scale).
    Laplace {
        /// The scale s.
        scale: f64,
    },
}

/// The posterior mode under a stated prior and Gaussian noise of deviation σ. The intercept's
/// prior is flat.
///
/// That is [`Ridge`] with λ = σ²/τ² for a Gaussian prior, and the [`Lasso`] with λ = σ²/(n·s) for a
/// Laplace one, at their costs and with their counterparts elsewhere.
///
/// ```
/// use statlearn_linear_models::{MapRegression, Prior};
///
/// let map = MapRegression::new(Prior::Gaussian { deviation: 0.5 }, 1.0);
/// let slope = map.fit(&[[-1.0], [1.0]], &[-3.0, 3.0])?.coefficients()[0];
/// assert!((slope - 1.0).abs() < 1e-12);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MapRegression {
    prior: Prior,
    noise_deviation: f64,
    intercept: bool,
}

impl MapRegression {
    /// From the slopes' prior and the noise's standard deviation.
    pub fn new(prior: Prior, noise_deviation: f64) -> Self {
        Self { prior, noise_deviation, intercept: true }
    }

    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Float>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        check::positive("noise_deviation", self.noise_deviation)?;
        Accepts::any_layout("MapRegression").with_offsets().supervised(&data)?;
        let variance = self.noise_deviation.powi(2);
        match self.prior {
            Prior::Gaussian { deviation } => {
                check::positive("the prior's deviation", deviation)?;
                Ridge::new(variance / deviation.powi(2)).intercept(self.intercept).fit_with(data)
            }
            Prior::Laplace { scale } => {
                check::positive("the prior's scale", scale)?;
                Lasso::new(variance / (data.total_weight() * scale))
                    .intercept(self.intercept)
                    .fit_with(data)
            }
        }
    }
}

impl_fit!(MapRegression, Y: Float => LinearModel);

/// The whole posterior of a linear model with slopes N(0, 1/α), noise N(0, 1/β), and a flat prior on
/// the intercept.
///
/// A precision that is not set is chosen to maximise the evidence, the likelihood with the
/// coefficients integrated out. With r = min(n, p) it takes O(npr) time, and the model holds a p × r
/// matrix. It matches scikit-learn's `BayesianRidge` without its hyperpriors, except that the
/// intercept here uses up a degree of freedom and adds to the predictive spread.
///
/// ```
/// use statlearn_linear_models::BayesianRidge;
///
/// let model = BayesianRidge::new().fit(&[[0.0], [1.0], [2.0], [3.0]], &[0.0, 1.1, 1.9, 3.0])?;
/// let spread = model.predictive_deviations(&[[1.5], [10.0]])?;
/// assert!(spread[0] < spread[1]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BayesianRidge {
    prior_precision: Option<f64>,
    noise_precision: Option<f64>,
    intercept: bool,
}

impl Default for BayesianRidge {
    fn default() -> Self {
        Self::new()
    }
}

impl BayesianRidge {
    /// Chooses both precisions by the evidence.
    pub fn new() -> Self {
        Self { prior_precision: None, noise_precision: None, intercept: true }
    }

    setters! {
        /// Fixes α, one over the prior variance of each slope.
        prior_precision(precision: f64) => prior_precision = Some(precision);
        /// Fixes β, one over the variance of the noise.
        noise_precision(precision: f64) => noise_precision = Some(precision);
    }
    intercept_setter!(intercept);

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Float>(&self, data: Data<'_, Y>) -> Result<BayesianModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<BayesianModel> {
        self.prior_precision.map_or(Ok(()), |value| check::positive("prior_precision", value))?;
        self.noise_precision.map_or(Ok(()), |value| check::positive("noise_precision", value))?;
        Accepts::any_layout("BayesianRidge").with_offsets().supervised(&data)?;
        let (loss, total) = (Loss::new(Family::gaussian(), data)?, data.total_weight());
        let y = loss.shifted_targets();
        let rows = Rows {
            x: data.x(),
            y: Some(&y),
            weights: data.sample_weights(),
            monitor: data.monitor(),
        };
        let fixed =
            self.prior_precision.zip(self.noise_precision).map(|(prior, noise)| prior / noise);
        let fit = SpectralFit::new(rows, self.intercept, fixed.unwrap_or(0.0))?;
        let evidence = Evidence::new(self, &fit, &y)?;
        let lambda = fixed.unwrap_or_else(|| evidence.best_lambda());
        let noise_precision = evidence.noise_precision(lambda);

        let fitted = Coefficients {
            needs_offsets: loss.offsets.is_some(),
            ..fit.ridge(&[lambda])?.remove(0)
        };
        let log_evidence = evidence.log(lambda) - 0.5 * f64::from(self.intercept) * total.ln();
        BayesianModel {
            mean: LinearModel::gaussian(fitted),
            prior_precision: self.prior_precision.unwrap_or(lambda * noise_precision),
            noise_precision,
            log_evidence,
            centre_variance: f64::from(self.intercept) / (noise_precision * total),
            variances: fit
                .spectrum
                .squares
                .iter()
                .map(|square| 1.0 / (noise_precision * (square + lambda)))
                .collect(),
            axes: fit.spectrum.axes(&fit.weighted.design)?,
            centre: fit.centre.clone(),
        }
        .checked()
        .map_err(|_| data.x().non_finite_error())
    }
}

impl_fit!(BayesianRidge, Y: Float => BayesianModel);

/// The log evidence as a function of λ = α/β.
struct Evidence<'a> {
    settings: &'a BayesianRidge,
    squares: &'a [f64],
    /// The part of the target's sum of squares along each axis, and the part along none.
    explained: Vec<f64>,
    unexplained: f64,
    degrees_of_freedom: f64,
}

impl<'a> Evidence<'a> {
    fn new(settings: &'a BayesianRidge, fit: &'a SpectralFit<'_>, y: &[f64]) -> Result<Self> {
        let (squares, total) = (&fit.spectrum.squares, fit.weighted.summary.total_weight);
        let degrees_of_freedom = total - f64::from(settings.intercept);
        if degrees_of_freedom < squares.len().max(1) as f64 - 1e-6
            && settings.prior_precision.and(settings.noise_precision).is_none()
        {
            let message = format!(
                "a total weight of {total} is too little to estimate the precisions; weights count copies of a row, so scale them up, or set both precisions"
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let coordinates = fit.coordinates(&[0.0]);
        let residual_squares = |rows: std::ops::Range<usize>, scores: MatMut<'_, f64>| {
            let fitted = product(scores.as_ref(), coordinates.as_ref());
            vec![
                rows.enumerate()
                    .map(|(i, row)| fit.weight(row) * (fit.targets[row] - fitted[(i, 0)]).powi(2))
                    .sum(),
            ]
        };
        let unexplained =
            if fit.interpolates() { 0.0 } else { fit.sum_over_scores(residual_squares)?[0] };
        // An exact fit still has the rounding of y for its noise.
        let rounding: f64 =
            (0..y.len()).map(|row| fit.weight(row) * (f64::EPSILON * y[row]).powi(2)).sum();
        let explained = fit
            .projections
            .iter()
            .zip(squares)
            .map(|(along, square)| along * along / square)
            .collect();
        let unexplained = unexplained.max(rounding).max(total * 1e-150);
        Ok(Self { settings, squares, explained, unexplained, degrees_of_freedom })
    }

    /// The least value of RSS + λ‖slopes‖².
    fn penalised_squares(&self, lambda: f64) -> f64 {
        self.unexplained + self.sum(lambda, |held, explained| held * explained)
    }

    /// Sums `term(the share of the axis that λ holds back, its explained squares)` over the axes.
    fn sum(&self, lambda: f64, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.squares
            .iter()
            .zip(&self.explained)
            .map(|(d, &explained)| term(lambda / (d + lambda), explained))
            .sum()
    }

    fn noise_precision(&self, lambda: f64) -> f64 {
        let from_prior = self.settings.prior_precision.map(|prior| prior / lambda);
        self.settings
            .noise_precision
            .or(from_prior)
            .unwrap_or_else(|| self.degrees_of_freedom / self.penalised_squares(lambda))
    }

    fn log(&self, lambda: f64) -> f64 {
        let noise = self.noise_precision(lambda);
        let fit = self.degrees_of_freedom * (noise / std::f64::consts::TAU).ln()
            - noise * self.penalised_squares(lambda);
        0.5 * (fit + self.sum(lambda, |held, _| held.ln()))
    }

    /// Twice the derivative of the log evidence in log λ.
    fn slope(&self, lambda: f64) -> f64 {
        let noise = self.noise_precision(lambda);
        let at_fixed_noise =
            self.sum(lambda, |held, explained| (1.0 - held) * (1.0 - noise * held * explained));
        let noise_moves = self.settings.prior_precision.is_some();
        at_fixed_noise
            - f64::from(noise_moves)
                * (self.degrees_of_freedom - noise * self.penalised_squares(lambda))
    }

    /// The evidence can have several peaks, so a scan finds the highest before its slope is zeroed.
    fn best_lambda(&self) -> f64 {
        let of_noise = self
            .settings
            .prior_precision
            .map(|prior| prior * self.unexplained / self.degrees_of_freedom);
        let scales = || self.squares.iter().copied().chain(of_noise).map(f64::ln);
        let low = scales().reduce(f64::min).unwrap_or(0.0) - 40.0;
        let high = scales().reduce(f64::max).unwrap_or(0.0) + 25.0;
        let scan = (0..=(2.0 * (high - low)) as u32).map(|step| low + 0.5 * f64::from(step));
        let scored = scan.map(|at| (at, self.log(at.exp())));
        let peak = scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(at, _)| at);
        let slope = |at: f64| self.slope(at.exp());
        let [left, right] = [peak - 0.5, peak + 0.5].map(|at| (at, slope(at)));
        (if left.1 > 0.0 && right.1 < 0.0 { find_root(slope, left, right) } else { peak }).exp()
    }
}

/// The Gaussian posterior of a [`BayesianRidge`].
#[derive(Debug, Clone, PartialEq)]
pub struct BayesianModel {
    mean: LinearModel,
    prior_precision: f64,
    noise_precision: f64,
    log_evidence: f64,
    /// The point at which the prediction is surest, and its variance there.
    centre: Vec<f64>,
    centre_variance: f64,
    /// The directions that the data speak of, and the slopes' variance along each. Along any other,
    /// the prior's variance remains.
    axes: Mat<f64>,
    variances: Vec<f64>,
}

impl BayesianModel {
    fn checked(self) -> Result<Self> {
        check::positive("prior_precision", self.prior_precision)?;
        check::positive("noise_precision", self.noise_precision)?;
        check::number("log_evidence", self.log_evidence)?;
        check::length("centre", self.centre.len(), self.coefficients().len())?;
        check::finite("centre", &self.centre)?;
        check::non_negative("centre_variance", self.centre_variance)?;
        self.variances
            .iter()
            .try_for_each(|&variance| check::non_negative("a variance", variance))?;
        Ok(self)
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
    fn silent_variance(&self) -> f64 {
        if self.axes.ncols() < self.axes.nrows() { self.prior_precision.recip() } else { 0.0 }
    }

    /// The p × p posterior covariance of the slopes.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        let ((p, r), silent) = (self.axes.shape(), self.silent_variance());
        let mut covariance = try_mat("the posterior covariance", p, p)?;
        covariance.diagonal_mut().fill(silent);
        let scaled = Mat::from_fn(p, r, |j, k| self.axes[(j, k)] * (self.variances[k] - silent));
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
        let (p, silent) = (self.centre.len(), self.silent_variance());
        let by_rows = ByRows::new(x)?;
        let (x, frame) = (by_rows.view(), Frame::shifted(self.centre.clone()));
        let (mut deviations, at_centre) =
            (vec![0.0; x.n_rows()], self.noise_precision.recip() + self.centre_variance);
        Design::about(x, &self.centre).fill_from_bands(
            self.axes.as_ref(),
            &mut deviations,
            |rows, scores, variances| {
                let (mut centred, mut off_axes) =
                    (vec![0.0; if silent > 0.0 { p } else { 0 }], vec![0.0; rows.len()]);
                for (row, length) in rows.zip(&mut off_axes).filter(|_| silent > 0.0) {
                    frame.pack_rows(x, row..row + 1, &mut centred, p);
                    *length = dot(&centred, &centred);
                }
                for (scores, along) in scores.col_iter().zip(&self.variances) {
                    for ((variance, off_axes), score) in
                        variances.iter_mut().zip(&mut off_axes).zip(scores.iter())
                    {
                        (*variance, *off_axes) =
                            (*variance + along * score * score, *off_axes - score * score);
                    }
                }
                for (value, off_axes) in variances.iter_mut().zip(off_axes) {
                    *value =
                        (at_centre + *value + silent * if off_axes < 0.0 { 0.0 } else { off_axes })
                            .sqrt();
                }
            },
        )?;
        if !all_finite(&deviations) {
            return Err(x.non_finite_error());
        }
        Ok(deviations)
    }
}

impl_model!(Predict<Vec<f64>> for BayesianModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_linalg_utils::dense::{flatten, unflatten};

    use super::{BayesianModel, LinearModel, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        mean: LinearModel,
        prior_precision: f64,
        noise_precision: f64,
        log_evidence: f64,
        centre: Vec<f64>,
        centre_variance: f64,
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
                centre,
                centre_variance,
                axes,
                variances,
            } = self.clone();
            V1 {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                centre,
                centre_variance,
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
                centre,
                centre_variance,
                axes,
                variances,
            } = wire;
            let axes = unflatten("axes", &axes, mean.coefficients().len(), variances.len())?;
            Self {
                mean,
                prior_precision,
                noise_precision,
                log_evidence,
                centre,
                centre_variance,
                axes,
                variances,
            }
            .checked()
        }
    }

    statlearn_core::saved_model!(BayesianModel, version 1 as V1);
}
