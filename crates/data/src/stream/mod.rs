//! Tables that are read a chunk at a time, as often as a fit needs (feature `stream`).

mod files;
mod layout;
mod learning;
mod libsvm;
#[cfg(feature = "parquet")]
mod output;
mod pass;
mod reading;
mod source;
mod tables;

pub use crate::encoding::stream::EncodedColumns;
pub use learning::{Learner, Surveying, survey};
pub use reading::rows_in_a_chunk;
pub use source::Source;
pub use tables::{TableChunk, Tables};
