//! The tasks of statlearn-evaluation.

use crate::job::Task;

pub const TASKS: &[Task] = &[];
