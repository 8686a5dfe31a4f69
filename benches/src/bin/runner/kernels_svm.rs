//! The tasks of statlearn-kernels-svm.

use statlearn_kernels_svm::{LinearSvc, Loss, Nystrom, Svc};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] =
    &[("nystrom", nystrom), ("svc", svc), ("svc_predict", svc_predict), ("linear_svc", linear_svc)];

fn estimator(job: &Job) -> Result<Svc> {
    Ok(Svc::new().c(job.number("c")?).gamma(job.number("gamma")?))
}

fn svc(job: &Job) -> Result {
    let (x, y, svc) = (job.matrix("x")?, job.labels("y")?, estimator(job)?);
    let model = job.time(|| svc.fit(x.view(), &y))?;
    let machine = model.machine()?;
    let mut dual = vec![0.0; y.len()];
    for (row, &coefficient) in machine.support_rows().into_iter().zip(machine.dual_coefficients()) {
        dual[row] = coefficient;
    }
    job.write("dual", &[dual.len()], &dual)
}

fn svc_predict(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.labels("y")?);
    let model = estimator(job)?.fit(x.view(), &y)?;
    let decision = job.time(|| model.decision_values(x.view()))?;
    job.write("decision", &[decision.nrows()], decision.col_as_slice(0))
}

fn linear_svc(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.labels("y")?);
    let loss = if job.param("squared") == true { Loss::SquaredHinge } else { Loss::Hinge };
    let svc = LinearSvc::new().c(job.number("c")?).loss(loss).penalize_intercept(true);
    let model = job.time(|| svc.fit(x.view(), &y))?;
    let mut coef = model.intercepts();
    coef.extend(model.coefficients().row(0).iter());
    job.write("coef", &[coef.len()], &coef)
}

/// Only the first rows' features are written, since all of them may take gigabytes.
fn nystrom(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let nystrom = Nystrom::new(job.count("k")?).gamma(job.number("gamma")?);
    let features = job.time(|| nystrom.fit(x.view())?.transform(x.view()))?;
    let first = features.view().select(&Vec::from_iter(0..job.count("shown")?))?.to_mat()?;
    let gram = statlearn_compute::product(first.as_ref(), first.transpose());
    job.write("gram", &[gram.nrows(), gram.ncols()], &statlearn_compute::flatten(gram.as_ref()))
}
