//! What makes absorbed factors fast: rows sorted by the largest factor, and projections of several
//! columns at once.

pub(crate) mod groups;
mod leverages;
pub(crate) mod projection;
pub(crate) mod within;
