//! The one loop over folds, behind cross-validation, out-of-fold predictions and the grid search.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use statlearn_core::dataset::{Dataset, Part, Rows, Trains};
use statlearn_core::{Error, ErrorKind, Monitor, Progress, Result, Splits};

use super::metrics::Metrics;
use super::scores::Scores;
use crate::fast::tasks::run_until_failure;

/// Fits the estimator on each split's training rows, and scores its model on the held-out rows.
///
/// It takes [`Data`](crate::Data) and any [`Fit`](crate::Fit): a pipeline, whose steps then never see held-out rows, or
/// a type of your own. It also takes a reference to a table, with a pipeline that starts from one; the
/// scorer then gets the held-out rows as a table. [`Error::other`] carries your own error out.
///
/// Weights, trials and offsets follow their rows; to weight the score too, use
/// `weighted(test.sample_weights())`.
///
/// Folds run in parallel, with at most one copy of the data for each thread. The callback of
/// [`Data::progress`](crate::Data::progress) counts finished folds, and can cancel in the middle of one. An error names
/// the first fold that failed, counting from 0. It matches scikit-learn's `cross_val_score`.
///
/// ```
/// use statlearn_evaluation::{Data, Fit, KFold, Result, cross_validate, mse};
///
/// struct Mean;
/// impl Fit<f64> for Mean {
///     type Model = f64;
///     fn fit_with(&self, data: Data<'_, f64>) -> Result<f64> {
///         Ok(data.y().iter().sum::<f64>() / data.n_rows() as f64)
///     }
/// }
///
/// let data = Data::new(&[[0.0]; 4], &[1.0, 1.0, 3.0, 3.0]);
/// let splits = KFold::new(2).shuffle(false).split(4)?;
/// let scores = cross_validate(&Mean, data, &splits, |&mean, test| mse(test.y(), &[mean; 2]))?;
/// assert_eq!((scores.mean(), scores.standard_error()?), (4.0, 0.0));
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
pub fn cross_validate<D: Trains<E>, E: Sync>(
    estimator: &E,
    data: D,
    splits: &Splits,
    score: impl Fn(&D::Model, Part<'_, D>) -> Result<f64> + Sync,
) -> Result<Scores> {
    Scores::of_splits(map_folds(estimator, data, splits, score)?, splits)
}

/// [`cross_validate`] for several named metrics, from one fit of each fold.
///
/// ```
/// use statlearn_evaluation::{Data, KFold, cross_validate_metrics, mae, mse};
/// use statlearn_linear_models::Ols;
///
/// let data = Data::new(&[[0.0], [1.0], [2.0], [3.0]], &[1.0, 3.0, 5.0, 7.0]);
/// let splits = KFold::new(4).split(4)?;
/// let scores = cross_validate_metrics(&Ols::new(), data, &splits, ["MSE", "MAE"], |model, test| {
///     let predicted = model.predict(test.x())?;
///     Ok([mse(test.y(), &predicted)?, mae(test.y(), &predicted)?])
/// })?;
/// assert!(scores.get("MAE")?.mean() < 1e-9);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
pub fn cross_validate_metrics<D: Trains<E>, E: Sync, const N: usize>(
    estimator: &E,
    data: D,
    splits: &Splits,
    names: [&str; N],
    score: impl Fn(&D::Model, Part<'_, D>) -> Result<[f64; N]> + Sync,
) -> Result<Metrics> {
    Metrics::new(names, &map_folds(estimator, data, splits, score)?, splits)
}

/// [`cross_validate`] for anything other than numbers, such as a confusion matrix or the
/// coefficients. It returns the result of each fold.
///
/// ```
/// use statlearn_evaluation::{Data, KFold, map_folds};
/// use statlearn_linear_models::Ols;
///
/// let data = Data::new(&[[0.0], [1.0], [2.0], [3.0]], &[1.0, 3.0, 5.0, 7.0]);
/// let splits = KFold::new(4).split(4)?;
/// let slopes = map_folds(&Ols::new(), data, &splits, |model, _| Ok(model.coefficients()[0]))?;
/// assert!(slopes.iter().all(|slope| (slope - 2.0).abs() < 1e-9));
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
pub fn map_folds<D: Trains<E>, E: Sync, R: Send>(
    estimator: &E,
    data: D,
    splits: &Splits,
    examine: impl Fn(&D::Model, Part<'_, D>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    run_folds(&data, splits, 1, |_, fold| examine(&fold.fit(estimator)?, fold.test))
}

/// One split's rows.
pub(crate) struct Fold<'p, D: Dataset> {
    pub data: &'p D,
    pub train: Part<'p, D>,
    pub test: Part<'p, D>,
    monitor: Monitor<'p>,
}

impl<D: Dataset> Fold<'_, D> {
    pub fn fit<E>(&self, estimator: &E) -> Result<D::Model>
    where
        D: Trains<E>,
    {
        self.data.train(estimator, self.train, Rows::Fold, self.monitor)
    }
}

/// The results of `task(candidate, fold)` for every split, one candidate after another.
pub(crate) fn run_folds<D: Dataset, R: Send>(
    data: &D,
    splits: &Splits,
    n_candidates: usize,
    task: impl Fn(usize, Fold<'_, D>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    splits.check_rows(data.checked_rows()?)?;
    let n_folds = splits.len();
    let n_tasks = n_folds.saturating_mul(n_candidates);
    let n_done = AtomicUsize::new(0);
    let report = || data.monitor().step("fold", n_done.load(Relaxed), Some(n_tasks));
    // A fit's own progress is shown as the count of folds, so that it can be cancelled within one.
    let relay = |_: Progress| report().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let monitor = Monitor::new(&relay);
    report()?;

    let results = run_until_failure(n_tasks, |index| {
        let split = splits.get(index % n_folds).expect("the remainder is below the length");
        let train = data.select(&split.train)?;
        let test = data.select(&split.test)?;
        let fold = Fold {
            data,
            train: data.part(&train, monitor),
            test: data.part(&test, monitor),
            monitor,
        };
        let result = task(index / n_folds, fold)?;
        n_done.fetch_add(1, Relaxed);
        report()?;
        Ok(result)
    });
    results.map_err(|(index, error)| {
        explained(error, index % n_folds, data, |all_rows| task(index / n_folds, all_rows))
    })
}

/// A fold's error, with its number. A fold numbers its rows afresh, so a run on all rows gets to
/// name a bad entry.
pub(super) fn explained<D: Dataset, R>(
    mut error: Error,
    fold: usize,
    data: &D,
    task: impl Fn(Fold<'_, D>) -> Result<R>,
) -> Error {
    let is_bad_entry = |error: &Error| error.kind() == ErrorKind::InvalidData;
    let all_rows = Fold { data, train: data.whole(), test: data.whole(), monitor: data.monitor() };
    if is_bad_entry(&error)
        && let Err(on_all_rows) = task(all_rows)
        && is_bad_entry(&on_all_rows)
    {
        error = on_all_rows;
    }
    error.within(format_args!("fold {fold}"))
}
