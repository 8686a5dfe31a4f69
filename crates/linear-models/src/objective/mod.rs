//! What is minimised: families, links, losses and penalties.

pub(crate) mod family;
pub(crate) mod likelihood;
pub(crate) mod loss;
pub(crate) mod penalty;
pub(crate) mod typical;
