//! Choosing the penalty by cross-validation.

use statlearn_core::{
    Data, Error, ErrorKind, Features, Float, KFold, Monitor, Result, Split, Splits, impl_fit,
};
use statlearn_linalg_utils::{ByRows, Moments, Rows, parallel};

use super::path::SparsePath;
use super::{ElasticNetPath, Grid, Path, PathModel, Settings, moments_path};
use crate::LinearModel;
use crate::loss::Loss;
use crate::settings::setters;

/// One split's held-out weight, and its mean deviance at each penalty, the largest first.
pub(super) struct HeldOut {
    weight: f64,
    errors: Vec<f64>,
}

pub(super) fn solve(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    splits: &Splits,
    monitor: Monitor<'_>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    statlearn_core::check::at_least("the number of splits", splits.len(), 2)?;
    let (by_rows, (n, p)) = (ByRows::new(x)?, x.shape());
    let folds = Folds { settings, x: by_rows.view(), loss, splits, monitor };
    let shares_moments = settings.prefers_moments(x, loss, grid.len())
        && splits.len() * p <= (2 * n).max((1 << 24) / p);
    let (mut path, held_out) = if shares_moments && is_partition(splits) {
        folds.by_moments(grid)?
    } else {
        folds.by_rows(grid)?
    };
    path.needs_offsets = loss.offsets.is_some();
    let held_out: Vec<HeldOut> = held_out.into_iter().filter(|fold| fold.weight > 0.0).collect();
    if held_out.len() < 2 {
        return Err(Error::new(
            ErrorKind::Degenerate,
            "fewer than two splits hold out a row of positive weight",
        ));
    }
    Ok((path, held_out))
}

/// Whether each row is held out once, with all the others for training.
fn is_partition(splits: &Splits) -> bool {
    let mut times_held_out = vec![0; splits.n_rows()];
    let trains_on_the_rest = |Split { train, test }| {
        let mut uses = vec![0; splits.n_rows()];
        train.iter().chain(&test).for_each(|&row| uses[row] += 1);
        test.iter().for_each(|&row| times_held_out[row] += 1);
        uses.iter().all(|&count| count == 1)
    };
    splits.iter().all(trains_on_the_rest) && times_held_out.iter().all(|&count| count == 1)
}

struct Folds<'a> {
    settings: &'a Settings,
    x: Features<'a>,
    loss: &'a Loss<'a>,
    splits: &'a Splits,
    monitor: Monitor<'a>,
}

impl Folds<'_> {
    /// Runs `task` on each split, with no more at once than there are threads, which bounds memory.
    fn each<R: Send>(&self, task: impl Fn(usize, Split) -> Result<R> + Sync) -> Result<Vec<R>> {
        let (count, mut results) = (self.splits.len(), Vec::new());
        for batch in parallel::blocks(0..count, parallel::n_threads()) {
            self.monitor.step("fold", batch.start, Some(count))?;
            results.extend(
                parallel::map(
                    batch.filter_map(|index| Some((index, self.splits.get(index)?))),
                    |(index, split)| {
                        task(index, split)
                            .map_err(|error| error.within(format_args!("fold {index}")))
                    },
                )
                .into_iter()
                .collect::<Result<Vec<R>>>()?,
            );
        }
        Ok(results)
    }

    fn by_rows(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let path = self.settings.solve(self.x, self.loss, grid, self.monitor)?;
        let grid = Grid::of(&path.lambdas());
        let held_out = self.each(|_, Split { train, test }| {
            let (train_loss, test_loss) = (self.loss.select(&train), self.loss.select(&test));
            train_loss
                .weights
                .iter()
                .try_for_each(|weights| statlearn_core::check::weights(weights, train.len()))?;
            let mut fold = self.settings.solve(
                self.x.select(&train)?.view(),
                &train_loss,
                &grid,
                self.monitor,
            )?;
            fold.needs_offsets = false;
            let (rows, weight) = (self.x.select(&test)?, test_loss.total_weight());
            let error = |index: usize| {
                // A mean outside its domain has no likelihood.
                let value = test_loss.value(&fold.coefficients(index).predictors(rows.view())?);
                Ok(if value.is_nan() { f64::INFINITY } else { 2.0 * value / weight })
            };
            Ok(HeldOut { weight, errors: (0..fold.len()).map(error).collect::<Result<_>>()? })
        })?;
        Ok((path, held_out))
    }

    /// The moments of each held-out fold give its errors, and sums of them give every training set.
    fn by_moments(&self, grid: &Grid) -> Result<(SparsePath, Vec<HeldOut>)> {
        let parts = self.each(|_, Split { test, .. }| {
            let (x, loss) = (self.x.select(&test)?, self.loss.select(&test));
            if loss.total_weight() == 0.0 {
                return Ok(Moments::new());
            }
            Rows {
                x: x.view(),
                y: Some(&loss.shifted_targets()),
                weights: loss.weights.as_deref(),
                monitor: self.monitor,
            }
            .moments()
        });
        // An error would name a row of the fold, and not of x.
        let parts = parts.map_err(|error| self.x.check_finite().err().unwrap_or(error))?;
        let mut before = vec![Moments::new()];
        let mut after = vec![Moments::new()];
        for (sums, parts) in [
            (&mut before, parts.iter().collect::<Vec<_>>()),
            (&mut after, parts.iter().rev().collect()),
        ] {
            for part in parts {
                let mut next = sums[sums.len() - 1].clone();
                next.merge(part)?;
                sums.push(next);
            }
        }
        let path = moments_path::solve(self.settings, &before[parts.len()], grid, self.monitor)?;
        let grid = Grid::of(&path.lambdas());
        let held_out = self.each(|index, _| {
            let (mut train, test) = (before[index].clone(), &parts[index]);
            train.merge(&after[parts.len() - 1 - index])?;
            let (weight, means) = (test.total_weight(), test.means());
            if weight == 0.0 {
                return Ok(HeldOut { weight, errors: Vec::new() });
            }
            let fold = moments_path::solve(self.settings, &train, &grid, self.monitor)?;
            let error = |solution| moments_path::squared_error(test, &means, solution) / weight;
            Ok(HeldOut { weight, errors: fold.solutions.iter().map(error).collect() })
        })?;
        Ok((path, held_out))
    }
}

/// The position of the least error; among equal ones, that of the largest penalty.
pub(crate) fn least_error(errors: &[f64], lambdas: &[f64]) -> usize {
    let order = |&a: &usize, &b: &usize| {
        errors[a].total_cmp(&errors[b]).then(lambdas[b].total_cmp(&lambdas[a]))
    };
    (0..errors.len()).min_by(order).unwrap_or(0)
}

/// How cross-validation picks a penalty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Selection {
    /// The one of least error: glmnet's `lambda.min`.
    #[default]
    LeastError,
    /// The largest whose error is within one standard error of the least: `lambda.1se`.
    OneStandardError,
}

/// A [`Path`] on all rows, with the held-out error of each penalty.
#[derive(Debug, Clone, PartialEq)]
pub struct PathCv<M = LinearModel> {
    path: Path<M>,
    errors: Vec<f64>,
    standard_errors: Vec<f64>,
}

impl<M: PathModel> PathCv<M> {
    pub(super) fn new(path: Path<M>, folds: &[HeldOut]) -> Self {
        let (errors, standard_errors) = summarise(path.lambdas(), folds);
        Self { path, errors, standard_errors }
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
        let (lambdas, least) = (self.lambdas(), least_error(&self.errors, self.lambdas()));
        let limit = self.errors[least] + self.standard_errors[least];
        let within = (0..lambdas.len())
            .filter(|&index| rule == Selection::OneStandardError && self.errors[index] <= limit);
        within.max_by(|&a, &b| lambdas[a].total_cmp(&lambdas[b])).unwrap_or(least)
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

/// The weighted mean over the folds, and its standard error, in the order of `lambdas`.
fn summarise(lambdas: &[f64], folds: &[HeldOut]) -> (Vec<f64>, Vec<f64>) {
    let descending = Grid::of(lambdas).descending(0.0, false);
    let total: f64 = folds.iter().map(|fold| fold.weight).sum();
    let at = |&lambda: &f64| {
        let index = descending.partition_point(|&other| other > lambda);
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            folds.iter().map(|fold| fold.weight * term(fold.errors[index])).sum::<f64>() / total
        };
        let mean = mean_of(&|error| error);
        let variance = mean_of(&|error| (error - mean).powi(2)) / (folds.len() - 1) as f64;
        (mean, if mean.is_finite() { variance.sqrt() } else { mean })
    };
    lambdas.iter().map(at).unzip()
}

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
    path: ElasticNetPath,
    folds: KFold,
    rule: Selection,
}

impl ElasticNetCv {
    pub(super) fn new(path: ElasticNetPath, folds: KFold) -> Self {
        Self { path, folds, rule: Selection::LeastError }
    }

    setters! {
        /// Sets how the penalty is picked. The default is by the least error.
        rule(rule: Selection) => rule = rule;
    }

    /// Fits data with weights, trials or offsets.
    pub fn fit_with<Y: Float>(&self, data: Data<'_, Y>) -> Result<LinearModel> {
        super::ACCEPTS.supervised(&data)?;
        Ok(self.path.cross_validate(data, &self.folds.split(data.n_rows())?)?.model(self.rule))
    }
}

impl_fit!(ElasticNetCv, Y: Float => LinearModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::check;

    use super::{Path, PathCv, PathModel, Result};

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
