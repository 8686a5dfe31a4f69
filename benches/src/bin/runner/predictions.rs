//! Predictions from fitted models. The fits are not timed.

use statlearn_clustering::KMeansModel;
use statlearn_decomposition::Pca;
use statlearn_linear_models::{Logistic, Ols};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("predict", predict)];

/// The rows that a model is fitted to.
const TRAINING_ROWS: usize = 10_000;

fn predict(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let x = x.view();
    let first = Vec::from_iter(0..x.n_rows().min(TRAINING_ROWS));
    let training = x.select(&first)?;
    let values = match job.text("model")? {
        "ols" => {
            let model = Ols::new().fit(&training, &job.vector("y")?[..first.len()])?;
            job.time(|| model.predict(x))?
        }
        "logistic" => {
            let model = Logistic::new().l2(1.0).fit(&training, &job.labels("y")?[..first.len()])?;
            job.time(|| model.positive_probabilities(x))?
        }
        "kmeans" => {
            let model = KMeansModel::from_centers(job.matrix("init")?.view())?;
            crate::clustering::codes(&job.time(|| model.predict(x))?)
        }
        "pca" => {
            let model = Pca::new(job.count("k")?).fit(&training)?;
            // The scores' signs are arbitrary, but their lengths are not.
            let scores = job.time(|| model.transform(x))?.to_mat()?;
            scores.row_iter().map(|row| row.norm_l2()).collect()
        }
        other => return Err(format!("there is no model called {other}").into()),
    };
    job.write("values", &[values.len()], &values)
}
