//! The tasks of statlearn-decomposition.

use statlearn_compute::flatten;
use statlearn_decomposition::{Nmf, NmfLoss, Pca, Pls};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("pca", pca), ("nmf", nmf), ("pls", pls)];

fn pca(job: &Job) -> Result {
    let (x, k) = (job.matrix("x")?, job.count("k")?);
    let model = job.time(|| Pca::new(k).fit(x.view()))?;
    job.write("components", &[k, model.n_features()], &flatten(model.axes().transpose()))?;
    job.write("variances", &[k], model.variances())
}

fn nmf(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let k = job.count("k")?;
    let is_of_counts = job.param("loss") == "kullback-leibler";
    let nmf =
        Nmf::new(k).loss(if is_of_counts { NmfLoss::KullbackLeibler } else { NmfLoss::Squared });
    let (w, model) = job.time(|| {
        let model = nmf.fit(x.view())?;
        Ok((model.transform(x.view())?, model))
    })?;
    job.write("w", &[w.n_rows(), k], &flatten(w.to_mat()?.transpose()))?;
    job.write("h", &[k, model.n_features()], &flatten(model.components().transpose()))
}

fn pls(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let y = job.vector("y")?;
    let pls = Pls::new(job.count("k")?);
    let fitted = job.time(|| pls.fit(x.view(), &y)?.predict(x.view()))?;
    job.write("fitted", &[fitted.len()], &fitted)
}
