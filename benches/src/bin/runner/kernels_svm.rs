//! The tasks of statlearn-kernels-svm.

use crate::job::Task;

pub const TASKS: &[Task] = &[];
