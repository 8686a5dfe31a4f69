//! What a search found.

use std::fmt;
use std::ops::Deref;

use statlearn_core::dataset::PredictFrame;
use statlearn_core::{Brief, Error, Result, delegate_model};

use super::scores::Scores;

/// The result of a [`GridSearch`](crate::GridSearch). It prints a line for each candidate, and has the methods of
/// its best model, such as `predict`.
#[derive(Clone, PartialEq)]
pub struct Search<C, M> {
    pub(super) candidates: Vec<C>,
    pub(super) outcomes: Vec<Result<Scores>>,
    pub(super) best: usize,
    pub(super) model: M,
}

impl<C, M> Search<C, M> {
    /// The candidate of the best mean score.
    pub fn best(&self) -> &C {
        &self.candidates[self.best]
    }

    /// Its scores.
    pub fn best_scores(&self) -> &Scores {
        self.outcomes[self.best].as_ref().expect("the best candidate has not failed")
    }

    /// Each candidate that was fitted in every fold, with its scores.
    pub fn results(&self) -> impl ExactSizeIterator<Item = (&C, &Scores)> {
        let results = self
            .outcomes()
            .filter_map(|(candidate, outcome)| Some((candidate, outcome.as_ref().ok()?)));
        Vec::from_iter(results).into_iter()
    }

    /// Each other candidate, with the error of the first fold in which it failed.
    pub fn failures(&self) -> impl Iterator<Item = (&C, &Error)> {
        self.outcomes()
            .filter_map(|(candidate, outcome)| Some((candidate, outcome.as_ref().err()?)))
    }

    fn outcomes(&self) -> impl Iterator<Item = (&C, &Result<Scores>)> {
        self.candidates.iter().zip(&self.outcomes)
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
        for (index, (candidate, outcome)) in self.outcomes().enumerate() {
            if index > 0 {
                writeln!(f)?;
            }
            match outcome {
                Ok(scores) => {
                    scores.fmt(f)?;
                    write!(f, "  {candidate:?}{}", if index == self.best { "  best" } else { "" })?;
                }
                Err(error) => write!(f, "failed  {candidate:?}: {error}")?,
            }
        }
        Ok(())
    }
}

impl<C, M> Deref for Search<C, M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.model
    }
}

delegate_model!([C, M] Search<C, M> => M, |this| &this.model);

impl<C, M: PredictFrame<T>, T> PredictFrame<T> for Search<C, M> {
    type Output = M::Output;

    fn predict_frame(&self, frame: &T) -> Result<M::Output> {
        self.model.predict_frame(frame)
    }
}

/// A search is saved as its best model, and loads as that. So a pipeline that ends in one saves too.
#[cfg(feature = "serde")]
impl<C, M: serde::Serialize> serde::Serialize for Search<C, M> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.model.serialize(serializer)
    }
}
