//! Reads a table from a file of any format.

mod chunks;
mod conventions;
mod names;
mod read;
mod settings;

pub(crate) use chunks::RowSource;
pub use chunks::TableChunks;
#[cfg(feature = "serde")]
pub(crate) use conventions::Precedent;
pub(crate) use conventions::{Conventions, Role};
pub(crate) use names::with_suffixes;
pub use settings::TableReader;
