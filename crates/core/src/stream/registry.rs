//! The passes and stages that a machine can be asked to run.

use std::any::type_name;
use std::collections::HashMap;
use std::sync::Arc;

use super::job::{Job, Saved};
use super::stage::{AnyStage, Staged};
use super::{Chunk, Pass, Stage, Summing};
use crate::{Error, ErrorKind, Result};

type Loaders<T> = HashMap<&'static str, fn(&Saved) -> Result<T>>;

/// Makes a job again from its [`Saved`] parts. Each crate's `register` adds its own.
#[derive(Debug, Default)]
pub struct Registry {
    passes: Loaders<Box<dyn Job<Chunk>>>,
    stages: Loaders<Arc<dyn AnyStage>>,
}

impl Registry {
    /// Adds a type of pass.
    pub fn pass<P: Pass>(&mut self) -> &mut Self {
        self.passes.insert(type_name::<P>(), |saved| Ok(Box::new(Summing(saved.load::<P>()?))));
        self
    }

    /// Adds a type of stage.
    pub fn stage<S: Stage>(&mut self) -> &mut Self {
        self.stages.insert(type_name::<S>(), |saved| Ok(Arc::new(saved.load::<S>()?)));
        self
    }

    /// The job of some stages and a pass.
    pub fn load(&self, parts: &[Saved]) -> Result<Box<dyn Job<Chunk>>> {
        let (pass, stages) = parts.split_last().ok_or_else(|| unknown("a job without a pass"))?;
        let stages = stages.iter().map(|stage| load(&self.stages, stage)).collect::<Result<_>>()?;
        Ok(Box::new(Staged { stages, pass: load(&self.passes, pass)? }))
    }
}

fn load<T>(loaders: &Loaders<T>, part: &Saved) -> Result<T> {
    loaders.get(part.type_name.as_str()).ok_or_else(|| unknown(&part.type_name))?(part)
}

fn unknown(what: &str) -> Error {
    let message = format!(
        "the engine cannot run {what}; it runs only statlearn's own steps, and must be built from \
         the same release as this program"
    );
    Error::new(ErrorKind::Unsupported, message)
}
