//! The passes that several streamed fits share (feature `stream`).

mod moments;
mod triangle;

pub use moments::{MomentsPass, rows_of, shifted_targets};
use statlearn_core::stream::{Registry, Thinning};
pub use triangle::triangular_factor;

/// Adds this crate's passes and stages.
pub fn register(registry: &mut Registry) {
    registry.pass::<Thinning>().pass::<MomentsPass>().pass::<triangle::TrianglePass>();
    registry.stage::<crate::StandardizeModel>();
}
