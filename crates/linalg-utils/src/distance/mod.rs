//! Distances and inner products between many pairs of points.

mod tile;

pub use tile::{AbsoluteDifference, Dot, Pairing, Panels, SquaredDifference, pair, scan_panel};
