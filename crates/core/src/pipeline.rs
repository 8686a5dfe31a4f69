//! Transforms followed by an estimator, fitted as one.

use std::fmt;

use faer::Mat;

use crate::{
    Data, DecisionValues, Features, Fit, OwnedFeatures, Predict, Probabilities, Result, Series,
    Step, Takes, Transform,
};

/// A transform followed by another step. Longer chains come from [`then`](Pipeline::then).
///
/// Each step is fitted on the output of the one before, so under cross-validation no step sees
/// held-out rows. Weights reach every step; trials, offsets and absorbed factors reach only
/// the last.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(deny_unknown_fields))]
pub struct Pipeline<A, B> {
    pub(crate) first: A,
    pub(crate) last: B,
}

impl<A, B> Pipeline<A, B> {
    /// `first`, which must transform, and then `last`.
    pub fn new(first: A, last: B) -> Self {
        Self { first, last }
    }

    /// Appends a step. The one that was last must transform.
    pub fn then<C>(self, next: C) -> Pipeline<Self, C> {
        Pipeline::new(self, next)
    }

    /// Fits every step in turn. Without targets, use [`fit_unlabeled`](Self::fit_unlabeled).
    pub fn fit<'a, Y>(
        &self,
        x: impl Into<Features<'a>>,
        y: &(impl Series<Item = Y> + ?Sized),
    ) -> Result<<Self as Fit<Y>>::Model>
    where
        Self: Fit<Y>,
    {
        let x: Features<'a> = x.into();
        y.with_slice(|y| self.fit_with(Data::new(x, y)))
    }

    /// Fits every step in turn, where none needs targets.
    pub fn fit_unlabeled<'a>(&self, x: impl Into<Features<'a>>) -> Result<<Self as Fit<()>>::Model>
    where
        Self: Fit<()>,
    {
        self.fit_with(Data::unlabeled(x))
    }

    /// Fits every step in turn.
    pub fn fit_with<Y>(&self, data: Data<'_, Y>) -> Result<<Self as Fit<Y>>::Model>
    where
        Self: Fit<Y>,
    {
        Fit::fit_with(self, data)
    }
}

impl<Y, A: Fit<Y, Model: Transform>, B: Fit<Y>> Fit<Y> for Pipeline<A, B> {
    type Model = PipelineModel<A::Model, B::Model>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<Self::Model> {
        let first = self.first.fit_with(data.for_transform())?;
        let transformed = transform_columns(&first, data.x())?;
        let last = self.last.fit_with(data.with_x(transformed.view()))?;
        Ok(PipelineModel { first, last })
    }
}

impl<A: Step, B: Step> Step for Pipeline<A, B> {
    type Target = B::Target;

    fn takes(&self, next: Takes) -> Takes {
        self.first.takes(self.last.takes(next))
    }

    fn for_sparse(&self, next: Takes) -> Self {
        Self::new(self.first.for_sparse(self.last.takes(next)), self.last.for_sparse(next))
    }

    fn omits_intercept(&self) -> bool {
        self.last.omits_intercept()
    }

    fn without_intercept(&self) -> Self {
        Self::new(self.first.clone(), self.last.without_intercept())
    }
}

fn transform_columns(model: &impl Transform, x: Features<'_>) -> Result<OwnedFeatures> {
    Ok(model.transform(x.columns_only())?.with_rows_of(x))
}

/// A fitted [`Pipeline`].
#[derive(Debug, Clone, PartialEq)]
pub struct PipelineModel<A, B> {
    first: A,
    last: B,
}

impl<A: Transform, B> PipelineModel<A, B> {
    /// Chains two models that are already fitted.
    pub fn new(first: A, last: B) -> Self {
        Self { first, last }
    }

    /// The fitted steps before the last.
    pub fn first(&self) -> &A {
        &self.first
    }

    /// The last fitted step.
    pub fn last(&self) -> &B {
        &self.last
    }

    /// `x` as the last step sees it, for calling any method of [`last`](Self::last).
    pub fn prepare<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        transform_columns(&self.first, x.into())
    }

    /// The last step's predictions.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<B::Output>
    where
        B: Predict,
    {
        self.last.predict(self.prepare(x)?.view())
    }

    /// The last step's class probabilities.
    pub fn probabilities<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>>
    where
        B: Probabilities,
    {
        self.last.probabilities(self.prepare(x)?.view())
    }

    /// The last step's decision values.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>>
    where
        B: DecisionValues,
    {
        self.last.decision_values(self.prepare(x)?.view())
    }

    /// `x` after every step.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures>
    where
        B: Transform,
    {
        self.last.transform(self.prepare(x)?.view())
    }
}

impl<A: Transform, B: Predict> Predict for PipelineModel<A, B> {
    type Output = B::Output;

    fn predict(&self, x: Features<'_>) -> Result<B::Output> {
        PipelineModel::predict(self, x)
    }

    fn prepared(&self, x: Features<'_>) -> Result<Option<OwnedFeatures>> {
        let prepared = self.prepare(x)?;
        Ok(Some(self.last.prepared(prepared.view())?.unwrap_or(prepared)))
    }
}

impl<A: Transform, B: Probabilities> Probabilities for PipelineModel<A, B> {
    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>> {
        PipelineModel::probabilities(self, x)
    }
}

impl<A: Transform, B: DecisionValues> DecisionValues for PipelineModel<A, B> {
    fn decision_values(&self, x: Features<'_>) -> Result<Mat<f64>> {
        PipelineModel::decision_values(self, x)
    }

    fn is_pairwise(&self) -> bool {
        self.last.is_pairwise()
    }
}

/// Each step, on a line of its own.
impl<A: fmt::Display, B: fmt::Display> fmt::Display for PipelineModel<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.first, self.last)
    }
}

impl<A: Transform, B: Transform> Transform for PipelineModel<A, B> {
    fn transform(&self, x: Features<'_>) -> Result<OwnedFeatures> {
        PipelineModel::transform(self, x)
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{PipelineModel, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<A, B> {
        first: A,
        last: B,
    }

    impl<A, B> PipelineModel<A, B> {
        fn to_wire(&self) -> V1<&A, &B> {
            V1 { first: &self.first, last: &self.last }
        }

        fn from_wire(V1 { first, last }: V1<A, B>) -> Result<Self> {
            Ok(Self { first, last })
        }
    }

    crate::saved_model!(PipelineModel<A, B> as "PipelineModel", version 1 as V1<A, B>);
}
