//! The tasks of statlearn-evaluation.

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("silhouette", silhouette), ("auc", auc)];

fn silhouette(job: &Job) -> Result {
    let (x, labels) = (job.matrix("x")?, job.labels("labels")?);
    let silhouette = job.time(|| statlearn_evaluation::silhouette(x.view(), &labels))?;
    job.write("value", &[1], &[silhouette.mean()])
}

fn auc(job: &Job) -> Result {
    let (truth, scores) = (job.labels("y")?, job.vector("scores")?);
    let auc = job.time(|| statlearn_evaluation::auc(&truth, &scores, 1))?;
    job.write("value", &[1], &[auc])
}
