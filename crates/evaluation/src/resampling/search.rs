//! Choosing settings by cross-validation.

use std::fmt;

use statlearn_compute::{arg_max, arg_min};
use statlearn_core::{Brief, Data, Fit, Result, Splits, check};

use super::folds::run_folds;
use super::scores::{Resampling, Scores};

/// Every pair of an item of `first` and one of `second`. Nest it for more settings.
///
/// ```
/// let pairs = statlearn_evaluation::grid([1, 2], ["a", "b"]);
/// assert_eq!(pairs, [(1, "a"), (1, "b"), (2, "a"), (2, "b")]);
/// ```
pub fn grid<A: Clone, B: Clone>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second: Vec<B> = second.into_iter().collect();
    first.into_iter().flat_map(|a| second.iter().map(move |b| (a.clone(), b.clone()))).collect()
}

/// Cross-validates an estimator for each candidate setting on the same splits, and refits the best
/// on all rows, as scikit-learn's `GridSearchCV` does.
///
/// A candidate is any value from which a closure builds the estimator. The first wins a tie. The
/// winner's score is optimistic, because it was chosen for it: judge the result on other rows.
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
    /// does. An error names the candidate and the fold.
    pub fn fit<Y: Clone + Sync, E: Fit<Y>>(
        self,
        estimator: impl Fn(&C) -> E + Sync,
        data: Data<'_, Y>,
        splits: &Splits,
        score: impl Fn(&E::Model, Data<'_, Y>) -> Result<f64> + Sync,
    ) -> Result<Search<C, E::Model>> {
        let Self { candidates, goal } = self;
        check::at_least("the number of candidates", candidates.len(), 1)?;
        let values = run_folds(data, splits, candidates.len(), |index, train, test| {
            score(&estimator(&candidates[index]).fit_with(train)?, test)
        })?;
        let resampling = Resampling::of(splits);
        let summarize = |(index, values): (usize, &[f64])| {
            Scores::with_resampling(values.to_vec(), resampling)
                .map_err(|error| error.within(format_args!("candidate {index}")))
        };
        let scores: Vec<Scores> =
            values.chunks(splits.len()).enumerate().map(summarize).collect::<Result<_>>()?;
        let means = scores.iter().map(Scores::mean);
        let best = match goal {
            Goal::Maximize => arg_max(means),
            Goal::Minimize => arg_min(means),
        };
        let model = estimator(&candidates[best])
            .fit_with(data)
            .map_err(|error| error.within("the final fit"))?;
        Ok(Search { candidates, scores, best, model })
    }
}

/// The result of a [`GridSearch`]. It prints a line for each candidate.
#[derive(Clone, PartialEq)]
pub struct Search<C, M> {
    candidates: Vec<C>,
    scores: Vec<Scores>,
    best: usize,
    model: M,
}

impl<C, M> Search<C, M> {
    /// The candidate of the best mean score.
    pub fn best(&self) -> &C {
        &self.candidates[self.best]
    }

    /// Its scores.
    pub fn best_scores(&self) -> &Scores {
        &self.scores[self.best]
    }

    /// Each candidate with its scores.
    pub fn results(&self) -> impl ExactSizeIterator<Item = (&C, &Scores)> {
        self.candidates.iter().zip(&self.scores)
    }

    /// The best candidate, fitted on all rows.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// Takes that model.
    pub fn into_model(self) -> M {
        self.model
    }
}

impl<C: fmt::Debug, M: fmt::Debug> fmt::Debug for Search<C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("best", &Brief(self.best()))
            .field("best_scores", self.best_scores())
            .field("model", &Brief(&self.model))
            .finish_non_exhaustive()
    }
}

impl<C: fmt::Debug, M> fmt::Display for Search<C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (candidate, scores)) in self.results().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            scores.fmt(f)?;
            write!(f, "  {candidate:?}{}", if index == self.best { "  best" } else { "" })?;
        }
        Ok(())
    }
}
