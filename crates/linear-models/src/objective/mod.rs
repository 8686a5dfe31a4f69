//! What is minimised: families, links, losses and penalties.

pub(crate) mod bounds;
pub(crate) mod cumulative;
pub(crate) mod elastic_net;
pub(crate) mod family;
pub(crate) mod group_lasso;
pub(crate) mod likelihood;
pub(crate) mod loss;
pub(crate) mod penalty;
pub(crate) mod softmax;
pub(crate) mod typical;
