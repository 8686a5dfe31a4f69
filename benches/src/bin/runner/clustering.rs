//! The tasks of statlearn-clustering.

use statlearn_clustering::faer::MatRef;
use statlearn_clustering::{
    Agglomerative, Assignments, Dbscan, Gaussian, GaussianParameters, Hdbscan, KMeans, KMedoids,
    Linkage, Mixture,
};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[
    ("kmeans", kmeans),
    ("kmeans_default", kmeans_default),
    ("gmm", gmm),
    ("linkage", linkage),
    ("dbscan", dbscan),
    ("hdbscan", hdbscan),
    ("kmedoids", kmedoids),
];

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

fn gmm(job: &Job) -> Result {
    let (x, init, iterations) = (job.matrix("x")?, job.vector("init")?, job.count("iterations")?);
    let p = x.view().n_columns();
    let model = job.time(|| {
        let start = init.chunks(p.max(1)).map(|mean| GaussianParameters::spherical(mean, 1.0));
        let start = start.collect::<statlearn_core::Result<Vec<_>>>()?;
        Mixture::of(Gaussian::default().regularization(1e-6), start.len())
            .start_from(&vec![1.0; start.len()], &start)
            .max_iterations(iterations)
            .tolerance(0.0)
            .fit(x.view())
    })?;
    let (k, mut means, mut covariances) = (model.shares().len(), Vec::new(), Vec::new());
    for component in model.components() {
        means.extend(component.mean());
        covariances.extend(by_rows(component.covariance()?.as_ref()));
    }
    job.write("weights", &[k], model.shares())?;
    job.write("means", &[k, p], &means)?;
    job.write("covariances", &[k, p, p], &covariances)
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

/// Noise is −1.
pub fn codes(assignments: &Assignments) -> Vec<f64> {
    assignments.iter().map(|it| it.map_or(-1.0, |it| it as f64)).collect()
}

fn write_labels(job: &Job, assignments: &Assignments) -> Result {
    let labels = codes(assignments);
    job.write("labels", &[labels.len()], &labels)
}

fn dbscan(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let dbscan = Dbscan::new(job.number("radius")?).min_points(job.count("min_points")?);
    write_labels(job, job.time(|| dbscan.fit(x.view()))?.assignments())
}

fn hdbscan(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let hdbscan = Hdbscan::new(job.count("min_cluster_size")?);
    write_labels(job, job.time(|| hdbscan.fit(x.view()))?.assignments())
}

fn kmedoids(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let k = job.count("k")?;
    let model = job.time(|| KMedoids::new(k).fit(x.view()))?;
    let rows: Vec<f64> = model.medoid_rows().iter().map(|&row| row as f64).collect();
    job.write("medoids", &[k], &rows)
}
