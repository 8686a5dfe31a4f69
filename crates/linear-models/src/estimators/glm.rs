//! Generalised linear models.

use statlearn_compute::slices::{dot, sum};
use statlearn_compute::{Design, as_column};
use statlearn_core::faer::Mat;
use statlearn_core::{Accepts, Data, Error, ErrorKind, Number, Result, check, impl_fit};
use statlearn_linalg_utils::Rows;

use crate::objective::loss::{Kind, Loss};
use crate::settings::{linear_step, setters};
use crate::solvers::glm;
use crate::solvers::glm::newton_setters;
use crate::solvers::ridge::fit_smooth;
use crate::solvers::shape::{best_shape, fit_with_shape, shape_score};
use crate::{Family, LinearModel};

const ACCEPTS: Accepts =
    Accepts::any_layout("Glm").with_offsets().with_trials().with_absorbed().with_intercept_alone();

/// A generalised linear model: minimises half the weighted deviance, plus l2·‖slopes‖²/2.
///
/// For the binomial family, y counts the successes out of [`Data::trials`], or is a share of one
/// trial. Offsets are set on the [`Features`](crate::Features). Rows that can be fitted exactly by sending
/// coefficients to infinity give an error of kind [`Separation`](ErrorKind::Separation). Under
/// a link that is not logarithmic at both ends, the best fit may put a mean on the edge of its
/// domain; the [`Report`](crate::Report) then says so.
///
/// Each step takes one pass over X, and a few take a Hessian, at O(np²). Dense X is not copied, but
/// for a sample of its rows, or to leave out dependent columns. It matches R's `glm` and
/// `MASS::glm.nb`; and scikit-learn's `PoissonRegressor` with `alpha = l2/n`, as its `GammaRegressor`
/// does `Family::gamma().with_link(Link::Log)`.
///
/// ```
/// use statlearn_linear_models::{Family, Features, Glm};
///
/// let log_exposure = [0.0, 2_f64.ln(), 0.0, 2_f64.ln()];
/// let x = Features::from(&[[0.0], [0.0], [1.0], [1.0]]).offsets(&log_exposure);
/// let model = Glm::new(Family::poisson()).fit(x, &[1.0, 5.0, 7.0, 11.0])?;
/// let rate_ratio = model.coefficients()[0].exp();
/// assert!((rate_ratio - 3.0).abs() < 1e-10);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Glm {
    pub(super) family: Family,
    pub(super) estimate_shape: bool,
    pub(super) settings: glm::Settings,
}

/// A [`Glm`]'s objective at some coefficients, with its derivatives in the intercept and then the slopes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Objective {
    /// Half the deviance, plus the penalty.
    pub value: f64,
    /// The gradient.
    pub gradient: Vec<f64>,
    /// The observed Hessian.
    pub hessian: Mat<f64>,
}

impl Glm {
    /// An unpenalised model of the given family.
    pub fn new(family: Family) -> Self {
        Self { family, estimate_shape: false, settings: glm::Settings::DEFAULT }
    }

    /// A negative binomial model with the log link, whose shape is estimated.
    pub fn negative_binomial() -> Self {
        Self::new(Family::negative_binomial(1.0)).estimate_shape(true)
    }

    setters! {
        /// Whether to estimate the negative binomial's shape by maximum likelihood, starting from the
        /// family's.
        estimate_shape(estimate: bool) => estimate_shape = estimate;
    }
    newton_setters!();

    /// Fits data with weights, trials or offsets.
    ///
    /// # Errors
    ///
    /// [`InvalidData`](crate::ErrorKind::InvalidData) if y is outside the family's range.
    /// [`Separation`](crate::ErrorKind::Separation) if a coefficient is infinite, and
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if the intercept is, or a negative binomial's shape.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<LinearModel> {
        self.settings.check()?;
        ACCEPTS.supervised(&data)?;
        let loss = Loss::new(self.family, data)?;
        if self.estimate_shape {
            let x = data.x();
            let fit = |family: Family, settings: &glm::Settings| {
                glm::fit(
                    x,
                    &Loss { kind: Kind::Family(family), ..loss.borrowed() },
                    settings,
                    data.monitor(),
                )
            };
            let next_shape = |model: &LinearModel, start: f64| {
                let score = shape_score(x, &loss, model)?;
                best_shape(|log_shape| Ok(score(log_shape)), start)
            };
            let mean = loss.weighted_mean(|row| loss.y[row]);
            let model = fit_with_shape(self.family, &self.settings, mean, fit, next_shape)?;
            return Ok(LinearModel { fitted: model.fitted.named(x), ..model });
        }
        Ok(LinearModel {
            fitted: fit_smooth(data.x(), &loss, &self.settings, data.monitor())?.named(data.x()),
            family: self.family,
        })
    }

    /// Requires data that it accepts, and a plain maximum of the likelihood.
    pub(super) fn check_for_selection(&self, data: Data<'_, f64>) -> Result<()> {
        self.settings.check()?;
        if self.settings.l2 > 0.0 || self.settings.firth || self.settings.start.is_some() {
            let message = "stepwise selection compares maxima of the likelihood, so it takes no penalty and no start";
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        }
        ACCEPTS.supervised(&data)
    }

    /// The objective, gradient and Hessian at the intercept and then the slopes in `coefficients`.
    pub fn objective<Y: Number>(
        &self,
        data: Data<'_, Y>,
        coefficients: &[f64],
    ) -> Result<Objective> {
        self.objective_widened(data.with_y(&Y::widen(data.y())), coefficients)
    }

    fn objective_widened(&self, data: Data<'_, f64>, coefficients: &[f64]) -> Result<Objective> {
        self.settings.check()?;
        Accepts::any_layout("Glm::objective").with_offsets().with_trials().supervised(&data)?;
        let x = data.x().without_offsets();
        if self.settings.firth {
            return Err(Error::setting(
                "firth",
                true,
                "false, for the objective and its derivatives",
            ));
        }
        let l2 = self.settings.l2;
        let loss = Loss::new(self.family, data)?;
        let (n, p) = x.shape();
        check::length("coefficients", coefficients.len(), p + 1)?;
        let slopes = &coefficients[1..];
        let eta = LinearModel::new(coefficients[0], slopes.to_vec())?.linear_predictor(x)?;
        let mut row_gradients = eta.clone();
        let value =
            loss.differentiate(0..n, &mut row_gradients)[0] + 0.5 * l2 * dot(slopes, slopes);
        if !value.is_finite() {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "these coefficients put a mean outside its domain",
            ));
        }
        let along = Design::plain(x).transpose_times(as_column(&row_gradients))?;
        let gradient = [sum(&row_gradients)]
            .into_iter()
            .chain((0..p).map(|j| along[(j, 0)] + l2 * slopes[j]))
            .collect();

        let observed = loss.row_derivatives(&eta).observed;
        let mut hessian = statlearn_core::try_mat("the Hessian", p + 1, p + 1)?;
        (1..=p).for_each(|j| hessian[(j, j)] = l2);
        // Moments take no negative weights, which a link that is not canonical can give.
        for sign in [1.0, -1.0] {
            let weights: Vec<f64> =
                (0..n).map(|row| (sign * loss.weight(row) * observed[row]).max(0.0)).collect();
            if sum(&weights) > 0.0 {
                let moments = Rows { x, y: None, weights: Some(&weights), monitor: data.monitor() }
                    .moments()?;
                let means = [vec![1.0], moments.means()].concat();
                for (i, j) in (0..=p).flat_map(|j| (0..=p).map(move |i| (i, j))) {
                    let centered =
                        if i.min(j) == 0 { 0.0 } else { moments.cross_products()[(i - 1, j - 1)] };
                    hessian[(i, j)] +=
                        sign * (centered + moments.total_weight() * means[i] * means[j]);
                }
            }
        }
        Ok(Objective { value, gradient, hessian })
    }
}

impl_fit!(Glm, Y: Number => LinearModel);
linear_step!(Glm: f64, settings.intercept);
