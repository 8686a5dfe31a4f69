//! Scoring an estimator on rows that it has not seen.

mod calibrated;
mod calibrated_model;
mod candidates;
mod folds;
mod metrics;
mod out_of_fold;
mod scores;
mod search;
mod search_result;
mod tuned;

pub use calibrated::Calibrated;
pub use calibrated_model::CalibratedModel;
pub use candidates::{Draw, grid, random_candidates};
pub use folds::{cross_validate, cross_validate_metrics, map_folds};
pub use metrics::Metrics;
pub use out_of_fold::{cross_predict, cross_predict_with, cross_probabilities};
pub use scores::Scores;
pub use search::GridSearch;
pub use search_result::Search;
pub use tuned::Tuned;
