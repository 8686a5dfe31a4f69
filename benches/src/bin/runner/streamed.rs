//! The task that fits a folder of Parquet files without holding its rows.

use statlearn_clustering::KMeans;
use statlearn_compute::flatten;
use statlearn_decomposition::Pca;
use statlearn_formula::{Source, WithFormula};
use statlearn_linear_models::{Estimates, Logistic};

use crate::job::{Job, Result, Task};
use crate::regression::glm;

pub const TASKS: &[Task] = &[("streamed", streamed)];

/// The time is that of the fit, from opening the files. The standard errors come after it.
fn streamed(job: &Job) -> Result {
    let formula = job.text("formula")?;
    let open = || Source::new(job.file("parts"));
    macro_rules! timed {
        ($estimator:expr) => {{
            let pipeline = $estimator.formula(formula);
            let (fit, n_passes) = job.time(|| {
                let source = open();
                Ok((pipeline.fit_stream(&source)?, source.n_passes()))
            })?;
            job.write("passes", &[1], &[n_passes as f64])?;
            fit
        }};
    }
    let estimates: Estimates = match job.text("model")? {
        "pca" => {
            let fit = timed!(Pca::new(job.count("k")?));
            return job.write("variances", &[fit.n_components()], fit.variances());
        }
        "kmeans" => {
            let fit = timed!(KMeans::new(job.count("k")?));
            job.write(
                "centers",
                &[fit.n_clusters(), fit.n_features()],
                &flatten(fit.centers().transpose()),
            )?;
            return job.write("inertia", &[1], &[fit.inertia()]);
        }
        "logistic" | "multinomial" => timed!(Logistic::new()).inference_stream(&open())?.into(),
        model => timed!(glm(job, model)?).inference_stream(&open())?.into(),
    };
    let values = Vec::from_iter(estimates.terms().iter().map(|term| term.estimate));
    job.write("coef", &[values.len()], &values)?;
    job.write("std_errors", &[values.len()], &estimates.standard_errors())
}
