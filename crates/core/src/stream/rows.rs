//! All the rows of a streamed fit.

use std::fmt;
use std::sync::Arc;

use super::job::{Job, Total, total_of};
use super::stage::{AnyStage, Staged};
use super::{Chunk, Pass, Stage, Summing};
use crate::{Class, Error, ErrorKind, Monitor, Names, Pipeline, PipelineModel, Result, Transform};

/// A square matrix of this many columns takes 134 MB, and each thread holds a few.
const MOST_COEFFICIENTS: usize = 4096;

/// What supplies a [`Stream`]'s chunks.
pub trait Chunks {
    /// Runs a job on every chunk. The order in which it merges depends on the data alone.
    fn run(&self, job: &dyn Job<Chunk>) -> Result<Option<Box<dyn Total>>>;

    /// The number of rows, which may take a pass.
    fn n_rows(&self) -> Result<u64>;

    /// Whether the rows are numbered in order from 0, once they have been counted. If not, their
    /// numbers serve only to draw rows at random.
    fn is_numbered(&self) -> bool;

    /// Where progress goes.
    fn monitor(&self) -> Monitor<'_>;
}

/// What all chunks have in common.
#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// The name of every column.
    pub names: Names,
    /// The classes that the response numbers; none for a regression.
    pub classes: Vec<Class>,
    /// The names of the factors in [`Chunk::groups`].
    pub groups: Vec<String>,
    /// Whether the rows have weights.
    pub has_weights: bool,
    /// Whether they have binomial trials.
    pub has_trials: bool,
    /// Whether they have offsets.
    pub has_offsets: bool,
    /// Whether the features are sparse.
    pub is_sparse: bool,
}

/// Features with their response, which can be read any number of times, a chunk at a time.
#[derive(Clone)]
pub struct Stream<'a> {
    chunks: Arc<dyn Chunks + 'a>,
    stages: Vec<Arc<dyn AnyStage>>,
    outline: Outline,
}

impl<'a> Stream<'a> {
    /// The stream of these chunks.
    pub fn new(chunks: impl Chunks + 'a, outline: Outline) -> Self {
        Self { chunks: Arc::new(chunks), stages: Vec::new(), outline }
    }

    /// The same rows after one more stage.
    #[must_use]
    pub fn then(&self, stage: impl Stage) -> Self {
        let mut stream = self.clone();
        stream.outline.names = stage.names_after(&self.outline.names);
        stream.stages.push(Arc::new(stage));
        stream
    }

    /// Makes one pass.
    pub fn run<P: Pass>(&self, pass: P) -> Result<P::Sums> {
        let job = Staged { stages: self.stages.clone(), pass: Box::new(Summing(pass)) };
        total_of(self.chunks.run(&job)?)
    }

    /// What supplies the chunks.
    pub fn chunks(&self) -> &dyn Chunks {
        &*self.chunks
    }

    /// What they have in common.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        self.outline.names.columns().map_or(0, <[String]>::len)
    }

    /// Where progress goes.
    pub fn monitor(&self) -> Monitor<'_> {
        self.chunks.monitor()
    }

    /// Requires that a matrix with a row and a column for each slope of so many linear predictors
    /// can be held.
    pub fn check_width(&self, n_predictors: usize) -> Result<()> {
        let width = self.n_columns().saturating_mul(n_predictors);
        if width <= MOST_COEFFICIENTS {
            return Ok(());
        }
        let message = format!(
            "this fit has {width} coefficients, and the limit for a streamed one is \
             {MOST_COEFFICIENTS}; use fewer columns, or fit in memory"
        );
        Err(Error::new(ErrorKind::TooLarge, message))
    }

    /// Requires features alone, perhaps with weights, as a `method` without a response takes them.
    pub fn check_unsupervised(&self, method: &str) -> Result<()> {
        let flaw = match self.n_columns() {
            0 => "needs at least one column",
            _ if self.outline.has_offsets => "does not take offsets; leave them out",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Unsupported, format!("{method} {flaw}")))
    }
}

impl fmt::Debug for Stream<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("outline", &self.outline).finish_non_exhaustive()
    }
}

/// An estimator that can be fitted to a [`Stream`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fitted to a stream",
    note = "these can: Ols, Ridge, Lasso, ElasticNet, ElasticNetPath, ElasticNetCv, Glm, Logistic, Pca, KMeans, Gaussian Mixture and Standardize"
)]
pub trait FitStream {
    /// What it learns.
    type Model;

    /// Fits a model in a few passes.
    fn fit_stream(&self, stream: &Stream<'_>) -> Result<Self::Model>;
}

impl<A: FitStream<Model: Stage + Transform>, B: FitStream> FitStream for Pipeline<A, B> {
    type Model = PipelineModel<A::Model, B::Model>;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<Self::Model> {
        // Offsets belong to the last step.
        let mut columns = stream.clone();
        columns.outline.has_offsets = false;
        let first = self.first.fit_stream(&columns)?;
        let last = self.last.fit_stream(&stream.then(first.clone()))?;
        Ok(PipelineModel::new(first, last))
    }
}
