//! The one loop over folds, behind cross-validation, out-of-fold predictions and the grid search.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use statlearn_core::{Data, Error, ErrorKind, Fit, Progress, Result, Splits, check};

use super::scores::Scores;
use crate::fast::tasks::run_until_failure;

/// Fits the estimator on each split's training rows, and scores its model on the held-out rows.
///
/// It takes any [`Fit`]: a pipeline, whose steps then never see held-out rows, or a type of your
/// own. Weights, trials and offsets follow their rows; to weight the score too, use
/// `weighted(test.sample_weights())`.
///
/// Folds run in parallel, with at most one copy of the data for each thread. The callback of
/// [`Data::progress`] counts finished folds, and can cancel in the middle of one. An error names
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
pub fn cross_validate<Y: Clone + Sync, E: Fit<Y> + Sync>(
    estimator: &E,
    data: Data<'_, Y>,
    splits: &Splits,
    score: impl Fn(&E::Model, Data<'_, Y>) -> Result<f64> + Sync,
) -> Result<Scores> {
    Scores::of_splits(map_folds(estimator, data, splits, score)?, splits)
}

/// [`cross_validate`] for anything other than one number: several metrics at once, a confusion
/// matrix, or the models themselves. It returns the result of each fold.
pub fn map_folds<Y: Clone + Sync, E: Fit<Y> + Sync, R: Send>(
    estimator: &E,
    data: Data<'_, Y>,
    splits: &Splits,
    examine: impl Fn(&E::Model, Data<'_, Y>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    run_folds(data, splits, 1, |_, train, test| examine(&estimator.fit_with(train)?, test))
}

/// The results of `task(candidate, train, test)` for every split, one candidate after another.
pub(super) fn run_folds<Y: Clone + Sync, R: Send>(
    data: Data<'_, Y>,
    splits: &Splits,
    n_candidates: usize,
    task: impl Fn(usize, Data<'_, Y>, Data<'_, Y>) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    splits.check_rows(data.n_rows())?;
    if let Some(weights) = data.sample_weights() {
        check::weights(weights, data.n_rows())?;
    }
    let n_folds = splits.len();
    let n_tasks = n_folds.saturating_mul(n_candidates);
    let n_done = AtomicUsize::new(0);
    let report = || data.monitor().step("fold", n_done.load(Relaxed), Some(n_tasks));
    // A fit's own progress is shown as the count of folds, so that it can be cancelled within one.
    let relay = |_: Progress| report().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    report()?;

    let results = run_until_failure(n_tasks, |index| {
        let split = splits.get(index % n_folds).expect("the remainder is below the length");
        let train = data.select(&split.train)?;
        let test = data.select(&split.test)?;
        let result =
            task(index / n_folds, train.view().progress(&relay), test.view().progress(&relay))?;
        n_done.fetch_add(1, Relaxed);
        report()?;
        Ok(result)
    });
    results.map_err(|(index, mut error)| {
        let candidate = index / n_folds;
        // A fold numbers its rows afresh, so a run on all rows gets to name a bad entry.
        let is_bad_entry = |error: &Error| error.kind() == ErrorKind::InvalidData;
        if is_bad_entry(&error)
            && let Err(on_all_rows) = task(candidate, data, data)
            && is_bad_entry(&on_all_rows)
        {
            error = on_all_rows;
        }
        error = error.within(format_args!("fold {}", index % n_folds));
        if n_candidates > 1 { error.within(format_args!("candidate {candidate}")) } else { error }
    })
}
