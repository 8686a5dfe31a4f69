//! The tasks of statlearn-linear-models.

use crate::job::Task;

pub const TASKS: &[Task] = &[];
