//! Distances and inner products between many pairs of points.

mod condensed;
mod levels;
mod points;
mod sketch;
mod tile;

pub use condensed::{Distances, condensed_rows};
pub use levels::{LevelDot, unbox_sums};
pub use points::{MetricPoints, largest_magnitude, safe_unit};
pub use sketch::Sketch;
pub use tile::{AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, pair, scan_panel};
