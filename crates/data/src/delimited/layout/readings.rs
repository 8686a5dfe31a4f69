//! What a first row can be.

use super::row::Row;

/// The readings that are consistent with the sample.
pub enum Readings {
    Header,
    Data,
    Both,
}

/// Whether only the first row lacks its first cell, as a header above row names does.
pub fn has_empty_corner(first: &Row, rest: &[&Row]) -> bool {
    first.cell(0).is_empty() && rest.iter().all(|row| !row.cell(0).is_empty())
}
