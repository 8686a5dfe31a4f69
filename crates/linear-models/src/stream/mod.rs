//! Linear models of a stream (feature `stream`).
//!
//! The solvers are those that run in memory. Here are the passes that give them their sums.

mod directions;
pub(crate) mod glm;
pub(crate) mod lasso;
pub(crate) mod least_squares;
mod newton;
mod predictions;
pub(crate) mod stages;

use statlearn_core::Class;
use statlearn_core::stream::Registry;

use crate::{LinearModel, LogisticModel};

/// Adds this crate's passes and stages.
pub fn register(registry: &mut Registry) {
    registry.pass::<least_squares::Gradient>().pass::<least_squares::Squares>();
    registry.pass::<lasso::FoldMoments>();
    registry.pass::<glm::FirstPass>().pass::<glm::Approaching>().pass::<glm::ShapeScore>();
    registry.pass::<newton::Derivatives>().stage::<newton::Curvatures>();
    registry.pass::<directions::Extremes>().pass::<directions::LongestMove>();
    registry.stage::<stages::Targets>().stage::<stages::Barrier>().stage::<stages::Recoded>();
    registry.stage::<stages::Combinations>();
    registry.stage::<LinearModel>().stage::<LogisticModel<Class>>();
    crate::inference::streamed::register(registry);
}
