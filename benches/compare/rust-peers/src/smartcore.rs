//! smartcore, on its own dense matrix.

use std::convert::Infallible;

use ndarray::{Array2, Axis};
use smartcore::cluster::kmeans::{KMeans, KMeansParameters};
use smartcore::decomposition::pca::{PCA, PCAParameters};
use smartcore::linalg::basic::arrays::Array as _;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::linear::linear_regression::{
    LinearRegression, LinearRegressionParameters, LinearRegressionSolverName,
};
use smartcore::metrics::roc_auc_score;

use crate::job::{Job, Result};

pub fn run(job: &Job) -> Result {
    match job.task.as_str() {
        "ols" => ols(job),
        "kmeans_default" => kmeans_default(job),
        "pca" => pca(job),
        "auc" => auc(job),
        _ => Ok(()),
    }
}

fn by_row(x: &Array2<f64>) -> Result<DenseMatrix<f64>> {
    let values = x.iter().copied().collect();
    Ok(DenseMatrix::new(x.nrows(), x.ncols(), values, false)?)
}

fn by_column(x: &Array2<f64>) -> Result<DenseMatrix<f64>> {
    let values = x.t().iter().copied().collect();
    Ok(DenseMatrix::new(x.nrows(), x.ncols(), values, true)?)
}

fn ols(job: &Job) -> Result {
    let (x, y) = (by_column(&job.matrix("x")?)?, job.vector("y")?.to_vec());
    let params = LinearRegressionParameters::default().with_solver(LinearRegressionSolverName::QR);
    let fit = job.time(|| LinearRegression::fit(&x, &y, params.clone()))?;
    job.write_coef(*fit.intercept(), fit.coefficients().iterator(0).copied())
}

fn kmeans_default(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let (k, seeds) = (job.count("k")?, job.count("seeds")?);
    let data = by_row(&x)?;
    let fit = |seed| {
        let params = KMeansParameters { k, seed: Some(seed), ..Default::default() };
        KMeans::fit(&data, params)
    };
    let fits = job.time(|| (0..seeds as u64).map(fit).collect::<Result<Vec<_>, _>>())?;
    // The centres are private, so they are recovered, untimed, as the means of the clusters.
    let mut centers = Vec::new();
    for fit in fits {
        let labels: Vec<u32> = fit.predict(&data)?;
        for cluster in 0..k as u32 {
            let members: Vec<usize> = (0..x.nrows()).filter(|&i| labels[i] == cluster).collect();
            let mean = x.select(Axis(0), &members).mean_axis(Axis(0));
            centers.extend(mean.ok_or("a cluster is empty")?);
        }
    }
    job.write("centers", &[seeds, k, x.ncols()], centers)
}

fn pca(job: &Job) -> Result {
    let (x, k) = (job.matrix("x")?, job.count("k")?);
    let data = by_column(&x)?;
    let params = PCAParameters::default().with_n_components(k);
    let fit = job.time(|| PCA::fit(&data, params.clone()))?;
    let components = Array2::from_shape_fn((k, x.ncols()), |(i, j)| *fit.components().get((j, i)));
    // The variances are private, so they are recovered, untimed, from the scores.
    job.write("variances", &[k], x.dot(&components.t()).var_axis(Axis(0), 1.0))?;
    job.write("components", &[k, x.ncols()], components)
}

fn auc(job: &Job) -> Result {
    let (y, scores) = (job.vector("y")?.to_vec(), job.vector("scores")?.to_vec());
    job.write_value(job.time(|| Ok::<_, Infallible>(roc_auc_score(&y, &scores)))?)
}
