//! ferrolearn, which links the system's OpenBLAS.

use ferrolearn_cluster::KMeans;
use ferrolearn_core::{Fit, HasCoefficients};
use ferrolearn_decomp::PCA;
use ferrolearn_linear::{LinearRegression, LogisticRegression, PoissonRegressor};
use ferrolearn_metrics::{roc_auc_score, silhouette_score};
use ndarray::{Axis, concatenate};

use crate::job::{Job, Result};

pub fn run(job: &Job) -> Result {
    match job.task.as_str() {
        "ols" => ols(job),
        "glm" => match job.text("family")? {
            "binomial" => logistic(job),
            "poisson" => poisson(job),
            _ => Ok(()),
        },
        "multinomial" => multinomial(job),
        "kmeans_default" => kmeans_default(job),
        "pca" => pca(job),
        "silhouette" => silhouette(job),
        "auc" => auc(job),
        _ => Ok(()),
    }
}

fn write_coef(job: &Job, fit: &impl HasCoefficients<f64>) -> Result {
    job.write_coef(fit.intercept(), fit.coefficients().to_vec())
}

fn ols(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.vector("y")?);
    write_coef(job, &job.time(|| LinearRegression::new().fit(&x, &y))?)
}

fn logistic(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.vector("y")?.mapv(|y| y as usize));
    let model =
        LogisticRegression::new().with_c(job.number("l2")?.recip()).with_tol(1e-5 * y.len() as f64);
    write_coef(job, &job.time(|| model.fit(&x, &y))?)
}

fn poisson(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.vector("y")?);
    let model =
        PoissonRegressor::new().with_alpha(job.number("l2")? / y.len() as f64).with_tol(1e-2);
    write_coef(job, &job.time(|| model.fit(&x, &y))?)
}

fn multinomial(job: &Job) -> Result {
    let (x, y) = (job.matrix("x")?, job.vector("y")?.mapv(|y| y as usize));
    // With two classes ferrolearn fits a binomial model, whose penalty differs.
    if y.iter().all(|&class| class < 2) {
        return Ok(());
    }
    let model =
        LogisticRegression::new().with_c(job.number("l2")?.recip()).with_tol(1e-5 * y.len() as f64);
    let fit = job.time(|| model.fit(&x, &y))?;
    let intercepts = fit.intercept_vec().view().insert_axis(Axis(1));
    let coef = concatenate(Axis(1), &[intercepts, fit.weight_matrix().view()])?;
    job.write("coef", coef.shape(), coef.iter().copied())
}

fn kmeans_default(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let (k, seeds) = (job.count("k")?, job.count("seeds")?);
    let fit = |seed| KMeans::new(k).with_n_init(1).with_random_state(seed).fit(&x, &());
    let fits = job.time(|| (0..seeds as u64).map(fit).collect::<Result<Vec<_>, _>>())?;
    let centers = fits.iter().flat_map(|fit| fit.cluster_centers()).copied();
    job.write("centers", &[seeds, k, x.ncols()], centers)
}

fn pca(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let model = PCA::new(job.count("k")?).with_random_state(Some(0));
    let fit = job.time(|| model.fit(&x, &()))?;
    let (components, variances) = (fit.components(), fit.explained_variance());
    job.write("variances", variances.shape(), variances.to_vec())?;
    job.write("components", components.shape(), components.iter().copied())
}

fn silhouette(job: &Job) -> Result {
    let x = job.matrix("x")?;
    let labels = job.vector("labels")?.mapv(|label| label as isize);
    job.write_value(job.time(|| silhouette_score(&x, &labels))?)
}

fn auc(job: &Job) -> Result {
    let (y, scores) = (job.vector("y")?.mapv(|y| y as usize), job.vector("scores")?);
    job.write_value(job.time(|| roc_auc_score(&y, &scores))?)
}
