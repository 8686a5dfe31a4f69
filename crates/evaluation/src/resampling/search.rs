//! Choosing settings by cross-validation.

use statlearn_compute::{arg_max, arg_min};
use statlearn_core::dataset::{Part, Rows, Trains};
use statlearn_core::{Error, ErrorKind, Result, Splits, check};

use super::folds::{Fold, explained, run_folds};
use super::scores::{Resampling, Scores};
use super::search_result::Search;

/// Cross-validates an estimator for each candidate setting on the same splits, and refits the best
/// on all rows, as scikit-learn's `GridSearchCV` does.
///
/// A candidate is any value from which a closure builds the estimator: see [`grid`](crate::grid) and
/// [`random_candidates`](crate::random_candidates). The first wins a tie. The winner's score is optimistic, because it
/// was chosen for it: to judge the search, cross-validate its [`estimator`](Self::estimator).
///
/// ```
/// use statlearn_evaluation::{Data, Fit, GridSearch, KFold, Result, mse};
///
/// struct Constant(f64);
/// impl Fit<f64> for Constant {
///     type Model = f64;
///     fn fit_with(&self, _: Data<'_, f64>) -> Result<f64> {
///         Ok(self.0)
///     }
/// }
///
/// let data = Data::new(&[[0.0]; 4], &[1.0, 2.0, 2.0, 3.0]);
/// let search = GridSearch::minimize([1.0, 2.0, 3.0]).fit(
///     |&level| Constant(level),
///     data,
///     &KFold::new(2).split(4)?,
///     |&level, test| mse(test.y(), &[level; 2]),
/// )?;
/// assert_eq!((*search.best(), search.best_scores().mean()), (2.0, 0.5));
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct GridSearch<C> {
    candidates: Vec<C>,
    goal: Goal,
}

#[derive(Debug, Clone, Copy)]
enum Goal {
    Maximize,
    Minimize,
}

impl<C: Sync> GridSearch<C> {
    /// Seeks the highest mean score, as for accuracy or AUC.
    pub fn maximize(candidates: impl IntoIterator<Item = C>) -> Self {
        Self { candidates: candidates.into_iter().collect(), goal: Goal::Maximize }
    }

    /// Seeks the lowest mean score, as for an error or a loss.
    pub fn minimize(candidates: impl IntoIterator<Item = C>) -> Self {
        Self { goal: Goal::Minimize, ..Self::maximize(candidates) }
    }

    /// Runs the folds of all candidates in parallel, as [`cross_validate`](crate::cross_validate)
    /// does, on [`Data`](crate::Data) or on a table. A candidate that fails in any fold cannot win, and is among
    /// the result's [`failures`](Search::failures).
    ///
    /// # Errors
    ///
    /// If every candidate fails, the first one's.
    pub fn fit<D: Trains<E>, E>(
        self,
        estimator: impl Fn(&C) -> E + Sync,
        data: D,
        splits: &Splits,
        score: impl Fn(&D::Model, Part<'_, D>) -> Result<f64> + Sync,
    ) -> Result<Search<C, D::Model>> {
        self.fit_rows(estimator, &data, Rows::All, splits, score)
    }

    pub(super) fn fit_rows<D: Trains<E>, E>(
        self,
        estimator: impl Fn(&C) -> E + Sync,
        data: &D,
        rows: Rows,
        splits: &Splits,
        score: impl Fn(&D::Model, Part<'_, D>) -> Result<f64> + Sync,
    ) -> Result<Search<C, D::Model>> {
        let Self { candidates, goal } = self;
        check::at_least("the number of candidates", candidates.len(), 1)?;
        let trial = |index: usize, fold: Fold<'_, D>| {
            score(&fold.fit(&estimator(&candidates[index]))?, fold.test)
        };
        let values =
            run_folds(data, splits, candidates.len(), |index, fold| match trial(index, fold) {
                Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
                value => Ok(value),
            })?;

        let resampling = Resampling::of(splits);
        let summarize = |(index, values): (usize, &[Result<f64>])| {
            let of_fold = |(fold, value): (usize, &Result<f64>)| {
                value.clone().map_err(|error| {
                    explained(error, fold, data, |all_rows| trial(index, all_rows))
                })
            };
            Scores::with_resampling(
                values.iter().enumerate().map(of_fold).collect::<Result<_>>()?,
                resampling,
            )
        };
        let outcomes = Vec::from_iter(values.chunks(splits.len()).enumerate().map(summarize));
        let best = goal.best(&outcomes)?;
        let model = data
            .train(&estimator(&candidates[best]), data.whole(), rows, data.monitor())
            .map_err(|error| error.within("the final fit"))?;
        Ok(Search { candidates, outcomes, best, model })
    }

    pub(super) fn candidates(&self) -> &[C] {
        &self.candidates
    }
}

impl Goal {
    fn best(self, outcomes: &[Result<Scores>]) -> Result<usize> {
        let means = |worst: f64| {
            outcomes.iter().map(move |outcome| outcome.as_ref().map_or(worst, Scores::mean))
        };
        let best = match self {
            Self::Maximize => arg_max(means(f64::NEG_INFINITY)),
            Self::Minimize => arg_min(means(f64::INFINITY)),
        };
        let of_all = |error: &Error| {
            error.clone().within(format_args!("every candidate failed; candidate {best}"))
        };
        outcomes[best].as_ref().map(|_| best).map_err(of_all)
    }
}
