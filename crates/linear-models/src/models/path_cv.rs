//! A path with the held-out error of each penalty.

use std::fmt;

use statlearn_core::Names;

use crate::solvers::path::folds::{HeldOut, mean_error};
use crate::solvers::path::grid::Grid;
use crate::{LinearModel, Path, PathModel};

/// The position of the least error; among equal ones, that of the largest penalty.
pub(crate) fn least_error(errors: &[f64], lambdas: &[f64]) -> usize {
    let order = |&a: &usize, &b: &usize| {
        errors[a].total_cmp(&errors[b]).then(lambdas[b].total_cmp(&lambdas[a]))
    };
    (0..errors.len()).min_by(order).unwrap_or(0)
}

/// How cross-validation picks a penalty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Selection {
    /// The one of least error: glmnet's `lambda.min`.
    #[default]
    LeastError,
    /// The largest whose error is within one standard error of the least: `lambda.1se`.
    OneStandardError,
}

/// A [`Path`] on all rows, with the held-out error of each penalty.
#[derive(Clone, PartialEq)]
pub struct PathCv<M = LinearModel> {
    path: Path<M>,
    errors: Vec<f64>,
    standard_errors: Vec<f64>,
}

statlearn_core::brief_debug!(PathCv<M> { path, errors, standard_errors });

impl<M: PathModel> PathCv<M> {
    pub(crate) fn new(path: Path<M>, folds: &[HeldOut]) -> Self {
        let (errors, standard_errors) = summarise(path.lambdas(), folds);
        Self { path, errors, standard_errors }
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        self.path.names()
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.path.n_features()
    }

    /// The path on all rows.
    pub fn path(&self) -> &Path<M> {
        &self.path
    }

    /// The penalties.
    pub fn lambdas(&self) -> &[f64] {
        self.path.lambdas()
    }

    /// The mean held-out deviance at each penalty: for squared loss, the mean squared error. It is
    /// infinite where a fit put a held-out mean outside its domain.
    pub fn errors(&self) -> &[f64] {
        &self.errors
    }

    /// The standard error of each mean, from its spread over the splits.
    pub fn standard_errors(&self) -> &[f64] {
        &self.standard_errors
    }

    /// The position of the penalty that a rule picks.
    pub fn index(&self, rule: Selection) -> usize {
        let lambdas = self.lambdas();
        let least = least_error(&self.errors, lambdas);
        match rule {
            Selection::LeastError => least,
            Selection::OneStandardError => {
                let limit = self.errors[least] + self.standard_errors[least];
                let within = (0..lambdas.len()).filter(|&index| self.errors[index] <= limit);
                within.max_by(|&a, &b| lambdas[a].total_cmp(&lambdas[b])).unwrap_or(least)
            }
        }
    }

    /// The penalty that a rule picks.
    pub fn lambda(&self, rule: Selection) -> f64 {
        self.lambdas()[self.index(rule)]
    }

    /// The model that a rule picks, fitted on all rows.
    pub fn model(&self, rule: Selection) -> M {
        self.path.model_at(self.index(rule))
    }

    /// The model of least error.
    pub fn best(&self) -> M {
        self.model(Selection::LeastError)
    }
}

impl<M: PathModel> fmt::Display for PathCv<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let best = self.index(Selection::LeastError);
        write!(
            f,
            "{}; the least held-out error is {:.3e}, at {:.3e}",
            self.path,
            self.errors[best],
            self.lambdas()[best]
        )
    }
}

/// The weighted mean over the folds, and its standard error, in the order of `lambdas`.
fn summarise(lambdas: &[f64], folds: &[HeldOut]) -> (Vec<f64>, Vec<f64>) {
    let descending = Grid::of(lambdas).descending(0.0, false);
    let at = |&lambda: &f64| mean_error(folds, descending.partition_point(|&other| other > lambda));
    lambdas.iter().map(at).unzip()
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::{Result, check};

    use super::{Path, PathCv, PathModel};

    /// An infinite error is saved as none.
    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<P> {
        path: P,
        errors: Vec<Option<(f64, f64)>>,
    }

    impl<M: PathModel> PathCv<M> {
        fn to_wire(&self) -> V1<&Path<M>> {
            let pairs = self.errors.iter().copied().zip(self.standard_errors.iter().copied());
            V1 {
                path: &self.path,
                errors: pairs.map(|pair| pair.1.is_finite().then_some(pair)).collect(),
            }
        }

        fn from_wire(V1 { path, errors }: V1<Path<M>>) -> Result<Self> {
            check::length("errors", errors.len(), path.lambdas().len())?;
            errors
                .iter()
                .flatten()
                .try_for_each(|&(error, spread)| check::finite("errors", &[error, spread]))?;
            let (errors, standard_errors) = errors
                .into_iter()
                .map(|pair| pair.unwrap_or((f64::INFINITY, f64::INFINITY)))
                .unzip();
            Ok(Self { path, errors, standard_errors })
        }
    }

    statlearn_core::saved_model!(PathCv<M: PathModel> as "PathCv", version 1 as V1<Path<M>>);
}
