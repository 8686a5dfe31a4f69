//! Random starts, and the choice among the local maxima that they lead to.

mod distinct_rows;
mod partition;
mod scaling;
mod scattered;
mod search;

pub(super) use scattered::best_fit_to_samples;
pub(super) use search::{best_fit_to_rows, score_of_partition};
