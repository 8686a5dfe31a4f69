//! Principal components of a stream (feature `stream`): from its moments or, if a kept component is too
//! small for those, from the triangle of its QR decomposition.

use statlearn_core::stream::{Chunk, FitStream, Registry, Stage, Stream};
use statlearn_core::{Names, Result};
use statlearn_linalg_utils::stream::{MomentsPass, triangular_factor};
use statlearn_linalg_utils::{ColumnSummary, Rows, Weighted};

use crate::problem::{Components, Problem};
use crate::solvers::{covariance, svd};
use crate::{Pca, PcaModel};

/// Adds this crate's stages.
pub fn register(registry: &mut Registry) {
    registry.stage::<PcaModel>();
}

impl FitStream for Pca {
    type Model = PcaModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<PcaModel> {
        self.problem.check()?;
        stream.check_unsupervised("Pca")?;
        let moments = MomentsPass { has_target: false }.over(stream)?;
        let components = match covariance::solve(&self.problem, &moments, stream.monitor())? {
            Some(components) => components,
            None => by_triangle(&self.problem, stream, &moments.summary()?)?,
        };
        PcaModel::fitted(components, self.whiten)?.named(&stream.outline().names)
    }
}

/// The triangle's rows have the Gram matrix of the centered rows, and so the same components.
fn by_triangle(
    problem: &Problem,
    stream: &Stream<'_>,
    summary: &ColumnSummary,
) -> Result<Components> {
    let scaling = problem.scaling(summary)?;
    let keep = problem.keep(&scaling, stream.n_columns())?;
    let triangle = triangular_factor(stream, scaling.center.clone(), problem.center)?;
    let rows = Rows { x: (&triangle).into(), y: None, weights: None, monitor: stream.monitor() };
    let multipliers = scaling.scales.iter().map(|scale| scale.recip()).collect();
    let matrix = Weighted::new(rows, false, ColumnSummary::new(rows.x, None)?, Some(multipliers))?;
    Ok(Components { eigen: svd::solve(&matrix, keep)?, scaling })
}

/// The scores.
impl Stage for PcaModel {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let scores = self.transform(chunk.x.view().without_offsets())?;
        Ok(chunk.with_columns(scores))
    }

    fn names_after(&self, before: &Names) -> Names {
        before.numbered("PC", self.n_components())
    }
}
