//! The tasks of statlearn-clustering.

use crate::job::Task;

pub const TASKS: &[Task] = &[];
