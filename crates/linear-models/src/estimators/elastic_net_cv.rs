//! A path that picks its own penalty by cross-validation.

use statlearn_core::{Class, Data, KFold, Number, Result, impl_fit};

use super::DebugLabel;
use crate::settings::{linear_step, setters};
use crate::solvers::path::settings::ACCEPTS;
use crate::{ElasticNetPath, LinearModel, LogisticModel, Selection};

/// An [`ElasticNetPath`] that cross-validates inside its own fit and keeps one model, so that it can
/// stand in a pipeline. It matches scikit-learn's `LassoCV` and `ElasticNetCV`.
///
/// ```
/// use statlearn_linear_models::{ElasticNetPath, KFold, Selection};
///
/// let x: Vec<[f64; 1]> = (0..20).map(|i| [f64::from(i)]).collect();
/// let y: Vec<f64> = x.iter().map(|row| row[0] + row[0].sin()).collect();
/// let lasso = ElasticNetPath::lasso().choose_by(KFold::new(5)).rule(Selection::OneStandardError);
/// assert!(lasso.fit(&x, &y)?.coefficients()[0] > 0.8);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ElasticNetCv {
    pub(super) path: ElasticNetPath,
    pub(super) folds: KFold,
    pub(super) rule: Selection,
}

impl ElasticNetPath {
    /// An estimator that picks one model of this path by K-fold cross-validation.
    pub fn choose_by(self, folds: KFold) -> ElasticNetCv {
        ElasticNetCv { path: self, folds, rule: Selection::LeastError }
    }
}

impl ElasticNetCv {
    setters! {
        /// Sets how the penalty is picked. The default is by the least error.
        rule(rule: Selection) => rule = rule;
    }

    /// The same search under a logistic or multinomial loss, for labels of any type.
    pub fn classifier(self) -> ElasticNetCvClassifier {
        ElasticNetCvClassifier { search: self }
    }

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        ACCEPTS.supervised(&data)?;
        Ok(self.path.cross_validate(data, &self.folds.split(data.n_rows())?)?.model(self.rule))
    }
}

impl_fit!(ElasticNetCv, Y: Number => LinearModel);
linear_step!(ElasticNetCv: f64, path.settings.intercept);

/// An [`ElasticNetCv`] for class labels, whose folds are stratified. It matches `cv.glmnet` with the
/// `binomial` or `multinomial` family.
///
/// ```
/// use statlearn_linear_models::{ElasticNetPath, KFold};
///
/// let x: Vec<[f64; 1]> = (0..40).map(|i| [f64::from(i)]).collect();
/// let y: Vec<bool> = x.iter().map(|row| row[0] + 8.0 * row[0].sin() > 20.0).collect();
/// let lasso = ElasticNetPath::lasso().choose_by(KFold::new(5)).classifier();
/// assert_eq!(lasso.fit(&x, &y)?.predict(&[[0.0], [39.0]])?, [false, true]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ElasticNetCvClassifier {
    search: ElasticNetCv,
}

impl ElasticNetCvClassifier {
    /// Fits data with weights or, for two classes, offsets.
    pub fn fit_with<L: DebugLabel>(&self, data: Data<'_, L>) -> Result<LogisticModel<L>> {
        ACCEPTS.supervised(&data)?;
        let ElasticNetCv { path, folds, rule } = &self.search;
        Ok(path.cross_validate_classes(data, &folds.stratified(data.y())?)?.model(*rule))
    }
}

impl_fit!(ElasticNetCvClassifier, L: DebugLabel => LogisticModel<L>);
linear_step!(ElasticNetCvClassifier: Class, search.path.settings.intercept);
