//! What is done to a chunk before a pass sums it.

use std::sync::Arc;

use super::job::{Job, Saved, Total};
use super::{Chunk, Portable};
use crate::{Names, PipelineModel, Result};

/// A change that is made to each chunk. A fitted transformer is one, and so is a fitted model, which
/// replaces the features with its predictions.
pub trait Stage: Portable + Clone {
    /// Changes a chunk.
    fn apply(&self, chunk: Chunk) -> Result<Chunk>;

    /// The names of the columns afterwards.
    fn names_after(&self, before: &Names) -> Names {
        before.clone()
    }

    /// Appends the stages that it consists of.
    fn save(&self, parts: &mut Vec<Saved>) -> Result<()> {
        parts.push(Saved::of(self)?);
        Ok(())
    }
}

impl<A: Stage + crate::Transform, B: Stage> Stage for PipelineModel<A, B> {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        self.last().apply(self.first().apply(chunk)?)
    }

    fn names_after(&self, before: &Names) -> Names {
        self.last().names_after(&self.first().names_after(before))
    }

    fn save(&self, parts: &mut Vec<Saved>) -> Result<()> {
        self.first().save(parts)?;
        self.last().save(parts)
    }
}

/// A [`Stage`] of any type.
pub(super) trait AnyStage: Send + Sync {
    fn apply_any(&self, chunk: Chunk) -> Result<Chunk>;

    fn save_any(&self, parts: &mut Vec<Saved>) -> Result<()>;
}

impl<S: Stage> AnyStage for S {
    fn apply_any(&self, chunk: Chunk) -> Result<Chunk> {
        self.apply(chunk)
    }

    fn save_any(&self, parts: &mut Vec<Saved>) -> Result<()> {
        self.save(parts)
    }
}

/// Some stages, and then a pass.
pub(super) struct Staged {
    pub stages: Vec<Arc<dyn AnyStage>>,
    pub pass: Box<dyn Job<Chunk>>,
}

impl Job<Chunk> for Staged {
    fn run(&self, mut chunk: Chunk) -> Result<Option<Box<dyn Total>>> {
        for stage in &self.stages {
            if chunk.has_weight() {
                chunk = stage.apply_any(chunk)?;
            }
        }
        if chunk.has_weight() { self.pass.run(chunk) } else { Ok(None) }
    }

    fn save(&self, parts: &mut Vec<Saved>) -> Result<()> {
        self.stages.iter().try_for_each(|stage| stage.save_any(parts))?;
        self.pass.save(parts)
    }

    fn load_total(&self, bytes: &[u8]) -> Result<Box<dyn Total>> {
        self.pass.load_total(bytes)
    }
}
