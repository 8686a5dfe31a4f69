//! The plan of inference from a stream, which depends on its weights.

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, Pass, Stage, Stream};
use statlearn_core::{Error, Result, merge_fields};

use crate::inference::assumptions::{
    Assumptions, Plan, StandardErrors, WeightsAre, check_clusters, only_select,
};

#[derive(Serialize, Deserialize)]
pub(super) struct WeightPass;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct WeightSums {
    total: f64,
    n_positive: f64,
    /// Whether any is neither 0 nor 1.
    needs_meaning: bool,
}

merge_fields!(WeightSums { total, n_positive, needs_meaning });

impl Pass for WeightPass {
    type Sums = WeightSums;

    fn sum(&self, chunk: &Chunk) -> Result<WeightSums> {
        let weights = chunk.weights.as_deref().unwrap_or_default();
        Ok(WeightSums {
            total: weights.iter().sum(),
            n_positive: weights.iter().filter(|&&weight| weight > 0.0).count() as f64,
            needs_meaning: !only_select(weights),
        })
    }
}

/// Divides the weights by their mean.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scaled(f64);

impl Stage for Scaled {
    fn apply(&self, mut chunk: Chunk) -> Result<Chunk> {
        chunk.weights.iter_mut().flatten().for_each(|weight| *weight /= self.0);
        Ok(chunk)
    }
}

/// The plan, and the stream with the weights that it calls for.
pub(super) fn plan<'a>(
    stream: &Stream<'a>,
    assumptions: Assumptions,
) -> Result<(Plan<'static>, Stream<'a>)> {
    let n_factors = stream.outline().groups.len();
    if n_factors > 0 {
        check_clusters(n_factors)?;
    }
    let errors = assumptions.errors(n_factors > 0)?;
    if let StandardErrors::NeweyWest { .. } = errors {
        return Err(Error::setting(
            "standard_errors",
            "Newey-West",
            "another kind for a stream, whose chunks are summed apart",
        ));
    }
    let has_weights = stream.outline().has_weights;
    let sums = if has_weights { stream.run(WeightPass)? } else { WeightSums::default() };
    let meaning = assumptions.meaning(!sums.needs_meaning)?;
    let stream = match meaning {
        Some(WeightsAre::Sampling) if has_weights => {
            stream.then(Scaled(sums.total / sums.n_positive))
        }
        _ => stream.clone(),
    };
    Ok((Plan { meaning, errors, clusters: None, weights: None }, stream))
}
