//! The lasso and the elastic net at one penalty.

use statlearn_core::{
    Accepts, Class, Data, Features, Label, Monitor, Number, Result, check, impl_fit,
};

use crate::fast::lasso::route;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::{Loss, TwoClasses};
use crate::settings::linear_step;
use crate::solvers::glm;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::FURTHER;
use crate::solvers::path::settings::{ACCEPTS, Settings, penalty_setters};
use crate::solvers::ridge::fit_smooth;
use crate::{LinearModel, LogisticModel};

/// The elastic net: minimises Σ wᵢ·dᵢ/(2Σwᵢ) + λ·(ρ‖β‖₁ + (1 − ρ)‖β‖²/2), where dᵢ is a row's
/// deviance: by default its squared error.
///
/// For squared loss on tall data it takes one Gram matrix, O(np²). Otherwise it takes a few passes
/// over X, and copies the active columns, or all of a sparse X. It matches scikit-learn's
/// `ElasticNet(alpha=λ, l1_ratio=ρ)`, and `glmnet(alpha = ρ, standardize = FALSE)`; for a Gaussian
/// with ρ < 1, only where y has variance 1.
///
/// ```
/// use statlearn_linear_models::ElasticNet;
///
/// let model = ElasticNet::new(1.0, 0.5).fit(&[[-1.0], [1.0]], &[-2.0, 2.0])?;
/// assert!((model.coefficients()[0] - 1.0).abs() < 1e-9);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ElasticNet {
    pub(super) lambda: f64,
    pub(super) settings: Settings,
}

impl ElasticNet {
    /// With the penalty λ ≥ 0, of which the share ρ = `l1_ratio` is the lasso's.
    pub fn new(lambda: f64, l1_ratio: f64) -> Self {
        Self { lambda, settings: Settings::new(l1_ratio) }
    }

    penalty_setters!(settings);

    /// The same penalty on a logistic or multinomial loss, for labels of any type.
    pub fn classifier(self) -> ElasticNetClassifier {
        ElasticNetClassifier { net: self }
    }

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        ACCEPTS.supervised(&data)?;
        let y = Y::widen(data.y());
        let family = self.settings.family;
        Ok(LinearModel {
            fitted: self.solve(data.x(), &Loss::new(family, data.with_y(&y))?, data.monitor())?,
            family,
        })
    }

    fn solve(
        &self,
        x: Features<'_>,
        loss: &Loss<'_>,
        monitor: Monitor<'_>,
    ) -> Result<Coefficients> {
        check::non_negative("lambda", self.lambda)?;
        self.settings.check(x.n_columns())?;
        if self.lambda == 0.0 {
            // Newton's last digits are cheap, as a Gram matrix's are.
            let Settings { intercept, mut stopping, .. } = self.settings;
            stopping.tolerance *= FURTHER;
            let settings = glm::Settings { intercept, stopping, ..glm::Settings::DEFAULT };
            return Ok(fit_smooth(x, loss, &settings, monitor)?.named(x));
        }
        Ok(route::solve(&self.settings, x, loss, &Grid::of(&[self.lambda]), monitor)?
            .coefficients(0)
            .named(x))
    }
}

impl_fit!(ElasticNet, Y: Number => LinearModel);
linear_step!(ElasticNet: f64, settings.intercept);

/// The lasso: minimises Σ wᵢ(yᵢ − b − xᵢ·β)²/(2Σwᵢ) + λ‖β‖₁, or the same with a family's deviance.
///
/// It is the [`ElasticNet`] with ρ = 1, at the same cost. It matches scikit-learn's `Lasso(alpha=λ)`
/// and `glmnet(standardize = FALSE)`.
///
/// ```
/// use statlearn_linear_models::Lasso;
///
/// let model = Lasso::new(0.5).fit(&[[-1.0], [1.0]], &[-2.0, 2.0])?;
/// assert!((model.coefficients()[0] - 1.5).abs() < 1e-9);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Lasso {
    pub(super) net: ElasticNet,
}

impl Lasso {
    /// With the penalty λ ≥ 0.
    pub fn new(lambda: f64) -> Self {
        Self { net: ElasticNet::new(lambda, 1.0) }
    }

    penalty_setters!(net.settings);

    /// The same penalty on a logistic or multinomial loss, for labels of any type.
    pub fn classifier(self) -> ElasticNetClassifier {
        self.net.classifier()
    }

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        self.net.fit_with(data)
    }
}

impl_fit!(Lasso, Y: Number => LinearModel);
linear_step!(Lasso: f64, net.settings.intercept);

/// An [`ElasticNet`] or [`Lasso`] on the mean negative log-likelihood of two or more classes.
///
/// It matches glmnet's `binomial` and `multinomial` families, and scikit-learn's `LogisticRegression`
/// with `C = 1/(nλ)`.
///
/// ```
/// use statlearn_linear_models::Lasso;
///
/// let x = [[0.0, 1.0], [1.0, 0.0], [4.0, 0.0], [5.0, 1.0]];
/// let model = Lasso::new(0.1).classifier().fit(&x, &["low", "low", "high", "high"])?;
/// assert_eq!(model.predict(&[[6.0, 0.0]])?, ["high"]);
/// assert_eq!(model.coefficients()[(0, 1)], 0.0);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ElasticNetClassifier {
    net: ElasticNet,
}

impl ElasticNetClassifier {
    /// Fits data with weights or, for two classes, offsets.
    pub fn fit_with<L: Label>(&self, data: Data<'_, L>) -> Result<LogisticModel<L>> {
        let (classes, loss) = class_loss(&self.net.settings, data)?;
        Ok(LogisticModel {
            classes,
            fitted: self.net.solve(data.x(), &loss, data.monitor())?,
            threshold: 0.5,
        })
    }
}

impl_fit!(ElasticNetClassifier, L: Label => LogisticModel<L>);
linear_step!(ElasticNetClassifier: Class, net.settings.intercept);

pub(crate) fn class_loss<'a, L: Label>(
    settings: &Settings,
    data: Data<'a, L>,
) -> Result<(Vec<L>, Loss<'a>)> {
    if ![crate::Family::gaussian(), crate::Family::binomial()].contains(&settings.family) {
        return Err(statlearn_core::Error::setting(
            "family",
            settings.family,
            "left unset for a classifier",
        ));
    }
    Accepts::any_layout("the elastic net").with_offsets().supervised(&data)?;
    Loss::for_classes(data, TwoClasses::LogOdds)
}
