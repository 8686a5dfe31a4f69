//! The tasks of statlearn-decomposition.

use crate::job::Task;

pub const TASKS: &[Task] = &[];
