//! Fits of more rows than memory holds (feature `stream`).
//!
//! A fit is a few passes. A [`Pass`] holds parameters, and turns each [`Chunk`] into sums that
//! [`Merge`]. A [`Stream`] runs it over all chunks, here or on a cluster, and merges in a fixed order.

mod chunk;
mod folds;
mod job;
pub mod matrix;
mod pass;
mod registry;
mod rows;
mod sample;
mod stage;

pub use chunk::{Chunk, Groups};
pub use folds::Folds;
pub use job::{Job, Saved, Total, merged, total_of};
pub use pass::{Merge, Pass, Portable, Summing};
pub use registry::Registry;
pub use rows::{Chunks, FitStream, Outline, Stream};
pub use sample::{Sample, Thinning, hash_of_row, uniform};
pub use stage::Stage;
