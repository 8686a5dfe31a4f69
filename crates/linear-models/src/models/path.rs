//! The models of a lasso or elastic-net path.

use std::fmt;

use statlearn_core::{Label, Names};

use super::coefficients::Coefficients;
use crate::solvers::path::solutions::SparsePath;
use crate::{LinearModel, LogisticModel};

/// A model that a [`Path`] can give: a [`LinearModel`] or a [`LogisticModel`]. The trait is sealed.
pub trait PathModel: Clone + HasCoefficients {}

pub trait HasCoefficients {
    fn fitted(&self) -> &Coefficients;
    fn with_fitted(&self, fitted: Coefficients) -> Self;
}

impl PathModel for LinearModel {}

impl HasCoefficients for LinearModel {
    fn fitted(&self) -> &Coefficients {
        &self.fitted
    }

    fn with_fitted(&self, fitted: Coefficients) -> Self {
        Self { fitted, family: self.family }
    }
}

impl<L: Label> PathModel for LogisticModel<L> {}

impl<L: Label> HasCoefficients for LogisticModel<L> {
    fn fitted(&self) -> &Coefficients {
        &self.fitted
    }

    fn with_fitted(&self, fitted: Coefficients) -> Self {
        Self { classes: self.classes.clone(), fitted, threshold: self.threshold }
    }
}

/// The fits of an [`ElasticNetPath`](crate::ElasticNetPath) or a [`GroupLassoPath`](crate::GroupLassoPath).
/// Only their nonzero slopes are stored.
#[derive(Clone, PartialEq)]
pub struct Path<M = LinearModel> {
    /// The first model, which lends the others its names, and its family or classes.
    first: M,
    lambdas: Vec<f64>,
    sparse: SparsePath,
}

statlearn_core::brief_debug!(Path<M> { first, lambdas, sparse });

impl<M: PathModel> Path<M> {
    pub(crate) fn new(
        sparse: SparsePath,
        names: &Names,
        model: impl FnOnce(Coefficients) -> M,
    ) -> Self {
        let first = model(Coefficients { names: names.clone(), ..sparse.coefficients(0) });
        Self { first, lambdas: sparse.lambdas(), sparse }
    }

    /// The penalties.
    pub fn lambdas(&self) -> &[f64] {
        &self.lambdas
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.first.fitted().names
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.sparse.n_columns
    }

    /// The model at one of the [`lambdas`](Self::lambdas).
    pub fn model(&self, index: usize) -> Option<M> {
        (index < self.sparse.len()).then(|| self.model_at(index))
    }

    pub(crate) fn model_at(&self, index: usize) -> M {
        let names = self.names().clone();
        self.first.with_fitted(Coefficients { names, ..self.sparse.coefficients(index) })
    }

    /// The model at each penalty in turn.
    pub fn models(&self) -> impl ExactSizeIterator<Item = M> + '_ {
        (0..self.sparse.len()).map(|index| self.model_at(index))
    }

    /// The (column, slope) pairs that are not 0 at one penalty. With a linear predictor for each
    /// class, class k's columns are numbered from k·p.
    pub fn nonzero_slopes(&self, index: usize) -> Option<&[(usize, f64)]> {
        self.sparse.solutions.get(index).map(|solution| &*solution.slopes)
    }

    /// The number of nonzero slopes at each penalty.
    pub fn n_nonzero(&self) -> Vec<usize> {
        self.sparse.solutions.iter().map(|solution| solution.slopes.len()).collect()
    }

    /// The deviance of the training rows at each penalty.
    pub fn deviances(&self) -> Vec<f64> {
        self.sparse.losses.iter().map(|loss| 2.0 * loss).collect()
    }

    /// The deviance with only the intercept, the offsets and the unpenalised columns.
    pub fn null_deviance(&self) -> f64 {
        2.0 * self.sparse.null_loss
    }
}

impl<M> fmt::Display for Path<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let largest = self.lambdas.iter().copied().fold(0.0, f64::max);
        let least = self.lambdas.iter().copied().fold(largest, f64::min);
        write!(
            f,
            "penalised path on {} columns, at {} penalties from {largest:.3e} to {least:.3e}",
            self.sparse.n_columns,
            self.lambdas.len()
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::{Error, ErrorKind, Report, Result, check};

    use super::{Path, PathModel, SparsePath};
    use crate::solvers::path::solutions::Solution;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Step {
        lambda: f64,
        intercepts: Vec<f64>,
        slopes: Vec<(usize, f64)>,
        loss: f64,
        report: Report,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<M> {
        first: M,
        null_loss: f64,
        steps: Vec<Step>,
    }

    impl<M: PathModel> Path<M> {
        fn to_wire(&self) -> V1<&M> {
            let step = |(Solution { lambda, intercepts, slopes, report }, &loss)| Step {
                lambda,
                intercepts,
                slopes,
                loss,
                report,
            };
            let steps =
                self.sparse.solutions.iter().cloned().zip(&self.sparse.losses).map(step).collect();
            V1 { first: &self.first, null_loss: self.sparse.null_loss, steps }
        }

        fn from_wire(V1 { first, null_loss, steps }: V1<M>) -> Result<Self> {
            check::at_least("the number of lambdas", steps.len(), 1)?;
            let fitted = first.fitted();
            let mut sparse = SparsePath::new(fitted.n_features(), fitted.has_intercept);
            sparse.needs_offsets = fitted.needs_offsets;
            sparse.null_loss = null_loss;
            for Step { lambda, intercepts, slopes, loss, report } in steps {
                check::positive("lambda", lambda)?;
                check::length("intercepts", intercepts.len(), fitted.n_outputs())?;
                check::finite(
                    "the intercepts and losses",
                    &[&intercepts[..], &[loss, null_loss]].concat(),
                )?;
                if !slopes.iter().all(|&(at, slope)| at < fitted.slopes.len() && slope.is_finite())
                {
                    return Err(Error::new(
                        ErrorKind::InvalidData,
                        "a slope is not finite, or not of any column",
                    ));
                }
                sparse.solutions.push(Solution { lambda, intercepts, slopes, report });
                sparse.losses.push(loss);
            }
            Ok(Self { first, lambdas: sparse.lambdas(), sparse })
        }
    }

    statlearn_core::saved_model!(Path<M: PathModel> as "Path", version 1 as V1<M>);
}
