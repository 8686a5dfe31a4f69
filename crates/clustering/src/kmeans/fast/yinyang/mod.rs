//! Yinyang k-means (Ding and others, 2015), on sketched rows.
//!
//! The centers are sorted into groups, and each row keeps a lower bound on its distance from each
//! group. It is compared with a group only if that bound, less how far the group's centers have
//! drifted since, is within the distance to the row's own center.

mod bounds;
mod groups;
mod search;

pub(super) use bounds::Bounds;
