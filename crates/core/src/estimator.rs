//! The traits through which pipelines and cross-validation use any estimator.
//!
//! statlearn's own types have inherent methods of the same names, so calling one needs no import.

use faer::Mat;

use crate::{Data, Features, OwnedFeatures, Result};

/// An estimator that learns from targets of type `Y`. An unsupervised one takes any `Y`.
pub trait Fit<Y> {
    /// What it learns.
    type Model;

    /// Fits a model to the data.
    fn fit_with(&self, data: Data<'_, Y>) -> Result<Self::Model>;
}

/// A model that predicts something for each row.
pub trait Predict {
    /// The predictions for all rows: numbers, labels or [`Assignments`](crate::Assignments).
    type Output;

    /// Predicts each row of `x`.
    fn predict(&self, x: Features<'_>) -> Result<Self::Output>;

    /// `x` as the step that predicts sees it, if other steps transform it first.
    fn prepared(&self, _x: Features<'_>) -> Result<Option<OwnedFeatures>> {
        Ok(None)
    }
}

/// A classifier that gives the probability of each class.
pub trait Probabilities {
    /// A row for each row of `x`, and a column for each class in sorted order.
    fn probabilities(&self, x: Features<'_>) -> Result<Mat<f64>>;
}

/// A classifier, or a detector of outliers, that decides by the signs or the sizes of some functions.
pub trait DecisionValues {
    /// A row for each row of `x`, and a column for each function. Two classes have one function,
    /// which is positive for the greater label.
    fn decision_values(&self, x: Features<'_>) -> Result<Mat<f64>>;

    /// Whether more than two classes have a function for each pair, in the order (0, 1), (0, 2), …,
    /// which is positive for the greater. Otherwise each class has one, which is positive for it.
    fn is_pairwise(&self) -> bool {
        false
    }
}

/// A model that turns features into other features.
pub trait Transform {
    /// Transforms each row of `x`.
    fn transform(&self, x: Features<'_>) -> Result<OwnedFeatures>;
}

/// Gives an estimator with an inherent `fit_with` its short `fit` and its [`Fit`] impl:
/// `impl_fit!(Ols, Y: Number => OlsModel)` if it is supervised, `impl_fit!(Pca => PcaModel)` if not.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_fit {
    ($estimator:ty, $target:ident: $bound:path => $model:ty) => {
        impl $estimator {
            /// Fits a model to the rows of `x` and their targets. For weights or progress, use
            /// [`fit_with`](Self::fit_with).
            pub fn fit<'a, $target: $bound>(
                &self,
                x: impl Into<$crate::Features<'a>>,
                y: &(impl $crate::Series<Item = $target> + ?Sized),
            ) -> $crate::Result<$model> {
                let x: $crate::Features<'a> = x.into();
                y.with_slice(|y| self.fit_with($crate::Data::new(x, y)))
            }
        }

        impl<$target: $bound> $crate::Fit<$target> for $estimator {
            type Model = $model;

            fn fit_with(&self, data: $crate::Data<'_, $target>) -> $crate::Result<$model> {
                <$estimator>::fit_with(self, data)
            }
        }
    };
    ($estimator:ty => $model:ty) => {
        impl $estimator {
            /// Fits a model to the rows of `x`. For weights or progress, use
            /// [`fit_with`](Self::fit_with).
            pub fn fit<'a>(&self, x: impl Into<$crate::Features<'a>>) -> $crate::Result<$model> {
                self.fit_with($crate::Data::unlabeled(x))
            }
        }

        impl<Y> $crate::Fit<Y> for $estimator {
            type Model = $model;

            fn fit_with(&self, data: $crate::Data<'_, Y>) -> $crate::Result<$model> {
                <$estimator>::fit_with(self, data.without_y())
            }
        }
    };
}

/// Implements one of the models' traits by the model's inherent method:
/// `impl_model!(Predict<Vec<L>> for SvcModel<L: Label>)`, `impl_model!(Transform for PcaModel)`.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_model {
    (Predict<$output:ty> for $model:ident $(<$param:ident: $bound:path>)?) => {
        impl$(<$param: $bound>)? $crate::Predict for $model$(<$param>)? {
            type Output = $output;

            fn predict(&self, x: $crate::Features<'_>) -> $crate::Result<$output> {
                $model::predict(self, x)
            }
        }
    };
    (Probabilities for $model:ident $(<$param:ident: $bound:path>)?) => {
        impl$(<$param: $bound>)? $crate::Probabilities for $model$(<$param>)? {
            fn probabilities(
                &self,
                x: $crate::Features<'_>,
            ) -> $crate::Result<$crate::faer::Mat<f64>> {
                $model::probabilities(self, x)
            }
        }
    };
    (DecisionValues for $model:ident $(<$param:ident: $bound:path>)?) => {
        impl$(<$param: $bound>)? $crate::DecisionValues for $model$(<$param>)? {
            fn decision_values(
                &self,
                x: $crate::Features<'_>,
            ) -> $crate::Result<$crate::faer::Mat<f64>> {
                $model::decision_values(self, x)
            }
        }
    };
    (Transform for $model:ident) => {
        impl $crate::Transform for $model {
            fn transform(&self, x: $crate::Features<'_>) -> $crate::Result<$crate::OwnedFeatures> {
                $model::transform(self, x)
            }
        }
    };
}

/// Gives a wrapper each of the models' traits that the model inside it has:
/// `delegate_model!([C, M] Search<C, M> => M, |this| &this.model)`.
#[doc(hidden)]
#[macro_export]
macro_rules! delegate_model {
    ([$($generics:tt)*] $wrapper:ty => $model:ident, |$this:ident| $inner:expr) => {
        impl<$($generics)*> $crate::Predict for $wrapper where $model: $crate::Predict {
            type Output = $model::Output;

            fn predict(&self, x: $crate::Features<'_>) -> $crate::Result<$model::Output> {
                let $this = self;
                $model::predict($inner, x)
            }

            fn prepared(
                &self,
                x: $crate::Features<'_>,
            ) -> $crate::Result<Option<$crate::OwnedFeatures>> {
                let $this = self;
                $model::prepared($inner, x)
            }
        }

        impl<$($generics)*> $crate::Probabilities for $wrapper where $model: $crate::Probabilities {
            fn probabilities(
                &self,
                x: $crate::Features<'_>,
            ) -> $crate::Result<$crate::faer::Mat<f64>> {
                let $this = self;
                $model::probabilities($inner, x)
            }
        }

        impl<$($generics)*> $crate::DecisionValues for $wrapper
        where
            $model: $crate::DecisionValues,
        {
            fn decision_values(
                &self,
                x: $crate::Features<'_>,
            ) -> $crate::Result<$crate::faer::Mat<f64>> {
                let $this = self;
                $model::decision_values($inner, x)
            }

            fn is_pairwise(&self) -> bool {
                let $this = self;
                $model::is_pairwise($inner)
            }
        }

        impl<$($generics)*> $crate::Transform for $wrapper where $model: $crate::Transform {
            fn transform(&self, x: $crate::Features<'_>) -> $crate::Result<$crate::OwnedFeatures> {
                let $this = self;
                $model::transform($inner, x)
            }
        }
    };
}
