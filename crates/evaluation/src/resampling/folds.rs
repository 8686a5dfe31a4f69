//! Runs the folds in parallel.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use statlearn_compute::parallel;
use statlearn_core::{Data, Error, ErrorKind, Fit, Progress, Result, Splits, check};

use super::Scores;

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
    data.sample_weights().map_or(Ok(()), |weights| check::weights(weights, data.n_rows()))?;
    let n_tasks = splits.len().saturating_mul(n_candidates);
    let (next, n_done, has_failed) =
        (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let report = || data.monitor().step("fold", n_done.load(Relaxed), Some(n_tasks));
    let relay = |_: Progress| report().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let run = |index: usize| {
        let split = splits.get(index % splits.len()).expect("the remainder is below the length");
        let (train, test) = (data.select(&split.train)?, data.select(&split.test)?);
        let result = task(
            index / splits.len(),
            train.view().progress(&relay),
            test.view().progress(&relay),
        )?;
        n_done.fetch_add(1, Relaxed);
        report().map(|()| result)
    };
    report()?;
    // A fixed number of workers bounds the memory, and tasks start in order, so every task before a
    // failed one is finished: the first failure is the same at any thread count.
    let work = |_| {
        let mut results = Vec::new();
        while !has_failed.load(Relaxed) {
            let index = next.fetch_add(1, Relaxed);
            if index >= n_tasks {
                break;
            }
            results.push((index, run(index).inspect_err(|_| has_failed.store(true, Relaxed))));
        }
        results
    };
    let mut results: Vec<_> =
        parallel::map(0..parallel::n_threads().min(n_tasks), work).into_iter().flatten().collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    let place = |index: usize, error: Error| {
        // A fold numbers its rows afresh, so the whole data get to name a bad entry.
        let is_bad_entry = |error: &Error| error.kind() == ErrorKind::InvalidData;
        let in_whole = is_bad_entry(&error)
            .then(|| task(index / splits.len(), data, data).err().filter(is_bad_entry));
        let error = in_whole
            .flatten()
            .unwrap_or(error)
            .within(format_args!("fold {}", index % splits.len()));
        if n_candidates > 1 {
            error.within(format_args!("candidate {}", index / splits.len()))
        } else {
            error
        }
    };
    results.into_iter().map(|(index, result)| result.map_err(|error| place(index, error))).collect()
}
