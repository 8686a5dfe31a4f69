//! Inference from a stream (feature `stream`): the same sums as in memory, a chunk at a time.

mod glm;
mod meats;
mod multinomial;
mod table;
mod weights;

use statlearn_core::stream::Registry;
pub use table::StreamedInference;

pub(crate) fn register(registry: &mut Registry) {
    registry.pass::<weights::WeightPass>().stage::<weights::Scaled>();
    registry.stage::<glm::AtFit>().pass::<glm::AtFit>().pass::<glm::ScorePass>();
    registry.pass::<multinomial::Information>().pass::<multinomial::ScorePass>();
}
