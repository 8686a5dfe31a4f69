//! Estimators whose type is chosen at run time.

use std::fmt;
use std::sync::Arc;

use faer::Mat;

use crate::{
    Data, Features, Fit, OwnedFeatures, Predict, Probabilities, Result, Step, Takes, Transform,
};

/// A model that gives both labels and their probabilities.
pub trait Classify<L>: Predict<Output = Vec<L>> + Probabilities {}

impl<L, M: Predict<Output = Vec<L>> + Probabilities> Classify<L> for M {}

/// Any estimator whose model predicts a `Y` for each row: a regression, or a classifier.
pub type BoxedPredictor<Y> = Boxed<Y, dyn Predict<Output = Vec<Y>> + Send + Sync>;
/// Any classifier that gives probabilities.
pub type BoxedClassifier<L> = Boxed<L, dyn Classify<L> + Send + Sync>;
/// Any transformer that can stand before an estimator of `Y`.
pub type BoxedTransformer<Y> = Boxed<Y, dyn Transform + Send + Sync>;

/// An estimator of any type that learns from targets `Y`, and whose model is an `M`. So different
/// estimators can share a list, or be the candidates of one search. Use it by the names
/// [`BoxedPredictor`], [`BoxedClassifier`] and [`BoxedTransformer`].
pub struct Boxed<Y, M: ?Sized>(Arc<dyn Erased<Y, M>>);

/// A fitted [`Boxed`].
pub struct BoxedModel<M: ?Sized>(Box<M>);

/// [`Fit`] and [`Step`], in a form that can stand behind a pointer.
trait Erased<Y, M: ?Sized>: fmt::Debug + Send + Sync {
    fn fit(&self, data: Data<'_, Y>) -> Result<Box<M>>;
    fn takes(&self, next: Takes) -> Takes;
    fn for_sparse(&self, next: Takes) -> Boxed<Y, M>;
    fn omits_intercept(&self) -> bool;
    fn without_intercept(&self) -> Boxed<Y, M>;
}

/// What an estimator needs to be boxed. All of statlearn's have it.
pub trait Boxable<Y>: Fit<Y> + Step + fmt::Debug + Send + Sync + 'static {}

impl<Y, E: Fit<Y> + Step + fmt::Debug + Send + Sync + 'static> Boxable<Y> for E {}

struct Typed<E, Fitted, M: ?Sized> {
    estimator: E,
    erase: fn(Fitted) -> Box<M>,
}

impl<E: fmt::Debug, Fitted, M: ?Sized> fmt::Debug for Typed<E, Fitted, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.estimator.fmt(f)
    }
}

impl<Y, E, Fitted: 'static, M: ?Sized + 'static> Erased<Y, M> for Typed<E, Fitted, M>
where
    E: Boxable<Y, Model = Fitted>,
{
    fn fit(&self, data: Data<'_, Y>) -> Result<Box<M>> {
        self.estimator.fit_with(data).map(self.erase)
    }

    fn takes(&self, next: Takes) -> Takes {
        self.estimator.takes(next)
    }

    fn for_sparse(&self, next: Takes) -> Boxed<Y, M> {
        Boxed::erasing(self.estimator.for_sparse(next), self.erase)
    }

    fn omits_intercept(&self) -> bool {
        self.estimator.omits_intercept()
    }

    fn without_intercept(&self) -> Boxed<Y, M> {
        Boxed::erasing(self.estimator.without_intercept(), self.erase)
    }
}

impl<Y, M: ?Sized + 'static> Boxed<Y, M> {
    fn erasing<E: Boxable<Y, Model: 'static>>(estimator: E, erase: fn(E::Model) -> Box<M>) -> Self {
        Self(Arc::new(Typed { estimator, erase }))
    }

    /// Fits a model to the rows of `x` and their targets.
    pub fn fit<'a>(&self, x: impl Into<Features<'a>>, y: &'a [Y]) -> Result<BoxedModel<M>> {
        self.fit_with(Data::new(x, y))
    }

    /// Fits a model to the data.
    pub fn fit_with(&self, data: Data<'_, Y>) -> Result<BoxedModel<M>> {
        self.0.fit(data).map(BoxedModel)
    }
}

impl<Y: 'static> BoxedPredictor<Y> {
    /// Boxes a regression or a classifier.
    pub fn new(
        estimator: impl Boxable<Y, Model: Predict<Output = Vec<Y>> + Send + Sync + 'static>,
    ) -> Self {
        Self::erasing(estimator, |model| Box::new(model))
    }
}

impl<L: 'static> BoxedClassifier<L> {
    /// Boxes a classifier that gives probabilities.
    pub fn new(estimator: impl Boxable<L, Model: Classify<L> + Send + Sync + 'static>) -> Self {
        Self::erasing(estimator, |model| Box::new(model))
    }
}

impl<Y> BoxedTransformer<Y> {
    /// Boxes a transformer.
    pub fn new(estimator: impl Boxable<Y, Model: Transform + Send + Sync + 'static>) -> Self {
        Self::erasing(estimator, |model| Box::new(model))
    }
}

impl<Y, M: ?Sized + 'static> Fit<Y> for Boxed<Y, M> {
    type Model = BoxedModel<M>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<BoxedModel<M>> {
        Boxed::fit_with(self, data)
    }
}

impl<Y, M: ?Sized> Step for Boxed<Y, M> {
    type Target = Y;

    fn takes(&self, next: Takes) -> Takes {
        self.0.takes(next)
    }

    fn for_sparse(&self, next: Takes) -> Self {
        self.0.for_sparse(next)
    }

    fn omits_intercept(&self) -> bool {
        self.0.omits_intercept()
    }

    fn without_intercept(&self) -> Self {
        self.0.without_intercept()
    }
}

impl<Y, M: ?Sized> Clone for Boxed<Y, M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Y, M: ?Sized> fmt::Debug for Boxed<Y, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<M: ?Sized> BoxedModel<M> {
    /// Predicts each row of `x`.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<M::Output>
    where
        M: Predict,
    {
        self.0.predict(x.into())
    }

    /// A row for each row of `x`, and a column for each class in sorted order.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>>
    where
        M: Probabilities,
    {
        self.0.probabilities(x.into())
    }

    /// Transforms each row of `x`.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures>
    where
        M: Transform,
    {
        self.0.transform(x.into())
    }
}

crate::delegate_model!([M: ?Sized] BoxedModel<M> => M, |this| &*this.0);

impl<M: ?Sized> fmt::Debug for BoxedModel<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoxedModel").finish_non_exhaustive()
    }
}
