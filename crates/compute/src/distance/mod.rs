//! Distances and inner products between many pairs of points.

mod levels;
mod points;
mod tile;

pub use levels::{LevelDot, ROUNDER, box_levels, unbox_sums};
pub use points::{MetricPoints, condensed_rows, largest_magnitude, safe_unit};
pub use tile::{
    AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, pair, scan_panel,
    scan_part_of_panel,
};
