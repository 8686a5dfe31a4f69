//! The tasks of statlearn-decomposition.

use statlearn_compute::flatten;
use statlearn_decomposition::Pca;

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("pca", pca)];

fn pca(job: &Job) -> Result {
    let (x, k) = (job.matrix("x")?, job.count("k")?);
    let model = job.time(|| Pca::new(k).fit(x.view()))?;
    job.write("components", &[k, model.n_features()], &flatten(model.axes().transpose()))?;
    job.write("variances", &[k], model.variances())
}
