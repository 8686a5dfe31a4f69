//! Scoring an estimator on rows that it has not seen.

mod folds;
mod out_of_fold;
mod scores;
mod search;

pub use folds::{cross_validate, map_folds};
pub use out_of_fold::{cross_predict, cross_predict_with, cross_probabilities};
pub use scores::Scores;
pub use search::{GridSearch, Search, grid};
