//! Generalised linear models with a ridge penalty or none, by Newton's method.

pub(crate) mod drift;
mod edge;
mod fit;
mod interior;
pub(crate) mod problem;
pub(crate) mod rank;
pub(crate) mod separation;
pub(crate) mod settings;
mod solve;
pub(crate) mod start;

pub(crate) use edge::{can_reach_edge, edge_note};
pub(crate) use settings::{Settings, newton_setters};
#[cfg(feature = "stream")]
pub(crate) use {
    edge::{first_approaching, follow_barriers, move_inwards},
    solve::minimise_checked,
};

pub(crate) use fit::fit;
