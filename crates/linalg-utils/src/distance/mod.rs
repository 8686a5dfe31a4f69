//! Distances and inner products between many pairs of points.

mod condensed;
mod points;
mod tile;

pub use condensed::{Distances, condensed_rows};
pub use points::{MetricPoints, rescale};
pub use tile::{AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, pair, scan_panel};
