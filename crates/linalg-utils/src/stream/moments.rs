//! The moments of a stream, and the scaling that follows from them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use statlearn_core::stream::{Chunk, FitStream, Merge, Pass, Stage, Stream};
use statlearn_core::{Monitor, Result};

use crate::{Moments, Rows, Standardize, StandardizeModel};

/// The pass that finds the [`Moments`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct MomentsPass {
    /// Whether the response, less any offsets, comes after the features.
    pub has_target: bool,
}

impl MomentsPass {
    /// Makes the pass, unless the stream has too many columns.
    pub fn over(self, stream: &Stream<'_>) -> Result<Moments> {
        stream.check_width(1)?;
        stream.run(self)
    }
}

/// A chunk's response less its offsets: the targets of least squares.
pub fn shifted_targets(chunk: &Chunk) -> Cow<'_, [f64]> {
    match chunk.x.view().row_offsets() {
        Some(offsets) => chunk.y.iter().zip(offsets).map(|(y, offset)| y - offset).collect(),
        None => Cow::Borrowed(&chunk.y),
    }
}

/// A chunk's features and weights, with these targets.
pub fn rows_of<'a>(chunk: &'a Chunk, y: Option<&'a [f64]>) -> Rows<'a> {
    let x = chunk.x.view().without_offsets();
    Rows { x, y, weights: chunk.weights.as_deref(), monitor: Monitor::default() }
}

impl Pass for MomentsPass {
    type Sums = Moments;

    fn sum(&self, chunk: &Chunk) -> Result<Moments> {
        let y = self.has_target.then(|| shifted_targets(chunk));
        rows_of(chunk, y.as_deref()).moments()
    }
}

impl Merge for Moments {
    fn merge(&mut self, later: Self) -> Result<()> {
        Moments::merge(self, &later)
    }
}

impl FitStream for Standardize {
    type Model = StandardizeModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<StandardizeModel> {
        stream.check_unsupervised("Standardize")?;
        let moments = MomentsPass { has_target: false }.over(stream)?;
        self.fit_moments(&moments)?.named(stream.outline().names.clone())
    }
}

impl Stage for StandardizeModel {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        let x = self.transform(chunk.x.view().without_offsets())?;
        Ok(chunk.with_columns(x))
    }
}
