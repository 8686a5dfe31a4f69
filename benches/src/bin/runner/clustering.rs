//! The tasks of statlearn-clustering.

use statlearn_clustering::faer::MatRef;
use statlearn_clustering::{Agglomerative, KMeans, Linkage};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] =
    &[("kmeans", kmeans), ("kmeans_default", kmeans_default), ("linkage", linkage)];

fn by_rows(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn kmeans(job: &Job) -> Result {
    let (x, init, iterations) = (job.matrix("x")?, job.matrix("init")?, job.count("iterations")?);
    let (k, p) = init.view().shape();
    let model = job.time(|| {
        KMeans::new(k)
            .start_from(init.view())
            .max_iterations(iterations)
            .tolerance(0.0)
            .fit(x.view())
    })?;
    job.write("centers", &[k, p], &by_rows(model.centers()))
}

fn kmeans_default(job: &Job) -> Result {
    let (x, k, seeds) = (job.matrix("x")?, job.count("k")?, job.count("seeds")?);
    let fit = |seed| KMeans::new(k).restarts(1).seed(seed as u64).fit(x.view());
    let models: Vec<_> = job.time(|| (0..seeds).map(fit).collect())?;
    let centers: Vec<f64> = models.iter().flat_map(|model| by_rows(model.centers())).collect();
    job.write("centers", &[seeds, k, x.view().n_columns()], &centers)
}

fn linkage(job: &Job) -> Result {
    let linkage = match job.text("method")? {
        "single" => Linkage::Single,
        "complete" => Linkage::Complete,
        "average" => Linkage::Average,
        "weighted" => Linkage::Weighted,
        "ward" => Linkage::Ward,
        "centroid" => Linkage::Centroid,
        "median" => Linkage::Median,
        other => return Err(format!("there is no linkage called {other}").into()),
    };
    let x = job.matrix("x")?;
    let mut heights = job.time(|| Agglomerative::new(linkage).fit(x.view()))?.heights();
    heights.sort_by(f64::total_cmp);
    job.write("heights", &[heights.len()], &heights)
}
