//! What a GLM does to each chunk before it sums.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use statlearn_compute::{Design, flatten};
use statlearn_core::faer::Mat;
use statlearn_core::stream::{Chunk, Stage, matrix};
use statlearn_core::{Names, OwnedFeatures, Result};

use crate::Family;
use crate::objective::loss::{Kind, Loss};
use crate::solvers::glm::move_inwards;

/// The loss of a chunk whose targets have been checked, and whose trials are among its weights.
pub(crate) fn loss_of(chunk: &Chunk, kind: Kind) -> Loss<'_> {
    Loss::unchecked(kind, Cow::Borrowed(&chunk.y), chunk.data().without_y())
}

/// Checks a family's targets, and turns counts of successes into shares that their trials weigh.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Targets(pub Family);

impl Stage for Targets {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let Loss { y, weights, .. } = Loss::new(self.0, chunk.data())?.into_owned();
        Ok(Chunk {
            y: y.into_owned(),
            weights: weights.map(Cow::into_owned),
            trials: None,
            ..chunk
        })
    }
}

/// Moves the targets that lie on an edge: see [`move_inwards`].
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Barrier {
    pub family: Family,
    pub share: f64,
    pub mean: f64,
}

impl Stage for Barrier {
    fn apply(&self, mut chunk: Chunk) -> Result<Chunk> {
        move_inwards(&mut chunk.y, self.family, self.share, self.mean);
        Ok(chunk)
    }
}

/// Gives each class a new number, and multiplies its rows' weights by a factor.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recoded(pub Vec<(usize, f64)>);

impl Stage for Recoded {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let recode = |row: usize| {
            let (code, factor) = self.0[chunk.y[row] as usize];
            (code as f64, factor * chunk.weight(row))
        };
        let (y, weights) = (0..chunk.n_rows()).map(recode).unzip();
        Ok(Chunk { y, weights: Some(weights), ..chunk })
    }
}

/// Replaces X with (X − center)·matrix.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Combinations {
    pub center: Vec<f64>,
    #[serde(with = "matrix")]
    pub matrix: Mat<f64>,
}

impl Combinations {
    /// Some of so many columns.
    pub(super) fn select(n_columns: usize, kept: &[usize]) -> Self {
        let matrix = Mat::from_fn(n_columns, kept.len(), |j, k| f64::from(j == kept[k]));
        Self { center: vec![0.0; n_columns], matrix }
    }

    /// One column of zeros, on which a fit is that of the intercept alone.
    pub(crate) fn zeros(n_columns: usize) -> Self {
        Self { center: vec![0.0; n_columns], matrix: Mat::zeros(n_columns, 1) }
    }

    pub(crate) fn of(&self, chunk: &Chunk) -> Result<Mat<f64>> {
        if self.matrix.norm_max() == 0.0 {
            return Ok(Mat::zeros(chunk.n_rows(), self.matrix.ncols()));
        }
        Design::about(chunk.x.view().without_offsets(), &self.center).times(self.matrix.as_ref())
    }
}

impl Stage for Combinations {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let x =
            OwnedFeatures::row_major(flatten(self.of(&chunk)?.transpose()), self.matrix.ncols())?;
        Ok(chunk.with_columns(x))
    }

    fn names_after(&self, _before: &Names) -> Names {
        Names::new(0..self.matrix.ncols())
    }
}
