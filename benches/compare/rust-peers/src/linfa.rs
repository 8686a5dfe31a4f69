//! linfa, with its default pure-Rust linear algebra.

use linfa::dataset::Pr;
use linfa::metrics::{BinaryClassification, SilhouetteScore};
use linfa::traits::{Fit as _, Predict as _, Transformer as _};
use linfa::{DatasetBase, Float};
use linfa_clustering::{Dbscan, KMeans, KMeansAlgorithm, KMeansInit};
use linfa_linear::{LinearRegression, TweedieRegressor};
use linfa_logistic::{LogisticRegression, MultiLogisticRegression};
use linfa_pls::PlsRegression;
use linfa_reduction::Pca;
use linfa_svm::Svm;
use linfa08::Dataset;
use linfa08::traits::Fit as _;
use ndarray16::{Array1, Array2, ShapeBuilder};
use rand_xoshiro::Xoshiro256Plus;
use rand_xoshiro::rand_core::SeedableRng;

use crate::job::{Job, Result, fits_in_memory};

const MAX_ITERATIONS: usize = 1000;

pub fn run(job: &Job) -> Result {
    match job.task.as_str() {
        "ols" => ols(job),
        "glm" => match job.text("family")? {
            "binomial" => logistic(job),
            "poisson" => poisson(job),
            _ => Ok(()),
        },
        "multinomial" => multinomial(job),
        "kmeans" if job.is_f32("x") => kmeans::<f32>(job),
        "kmeans" => kmeans::<f64>(job),
        "kmeans_default" => kmeans_default(job),
        "dbscan" => dbscan(job),
        "pls" => pls(job),
        "pca" => pca(job),
        "svc" => svc(job),
        "silhouette" => silhouette(job),
        "auc" => auc(job),
        _ => Ok(()),
    }
}

fn matrix<F: Float>(job: &Job, name: &str) -> Result<Array2<F>> {
    let x = job.matrix(name)?;
    Ok(Array2::from_shape_fn(x.dim(), |at| F::cast(x[at])))
}

/// `x` in column-major order, in which the logistic models are faster.
fn by_column(job: &Job) -> Result<Array2<f64>> {
    let x = job.matrix("x")?;
    Ok(Array2::from_shape_fn(x.dim().f(), |at| x[at]))
}

fn vector<T>(job: &Job, name: &str, cast: impl Fn(f64) -> T) -> Result<Array1<T>> {
    Ok(job.vector(name)?.into_iter().map(cast).collect())
}

fn write_matrix<F: Float>(job: &Job, name: &str, matrix: &Array2<F>) -> Result {
    job.write(name, matrix.shape(), matrix.iter().filter_map(F::to_f64))
}

fn ols(job: &Job) -> Result {
    let data = Dataset::new(matrix::<f64>(job, "x")?, vector(job, "y", |y| y)?);
    let fit = job.time(|| LinearRegression::new().fit(&data))?;
    job.write_coef(fit.intercept(), fit.params().to_vec())
}

fn logistic(job: &Job) -> Result {
    let data = DatasetBase::new(by_column(job)?, vector(job, "y", |y| y > 0.0)?);
    let model = LogisticRegression::new()
        .alpha(job.number("l2")?)
        .gradient_tolerance(5e-5 * data.targets.len() as f64)
        .max_iterations(MAX_ITERATIONS as u64);
    let fit = job.time(|| model.fit(&data))?;
    // linfa models the probability of the more frequent class.
    let sign = if fit.labels().pos.class { 1.0 } else { -1.0 };
    job.write_coef(sign * fit.intercept(), fit.params() * sign)
}

/// At a power of exactly 1, linfa's deviance disagrees with its gradient and the fit does not end,
/// so the power is just above 1. Dividing `y` and the penalty by the number of rows keeps the first
/// step from overflowing; it leaves the slopes as they are and shifts the intercept.
fn poisson(job: &Job) -> Result {
    let x = matrix(job, "x")?;
    let n = x.nrows() as f64;
    let data = Dataset::new(x, vector(job, "y", |y| y / n)?);
    let model = TweedieRegressor::params()
        .power(1.0 + 2e-6)
        .alpha(job.number("l2")? / n)
        .tol(5e-5)
        .max_iter(MAX_ITERATIONS);
    let fit = job.time(|| model.fit(&data))?;
    job.write_coef(fit.intercept + n.ln(), fit.coef)
}

fn multinomial(job: &Job) -> Result {
    let data = DatasetBase::new(by_column(job)?, vector(job, "y", |y| y as usize)?);
    let model = MultiLogisticRegression::new()
        .alpha(job.number("l2")?)
        .gradient_tolerance(1e-4 * data.targets.len() as f64)
        .max_iterations(MAX_ITERATIONS as u64);
    let fit = job.time(|| model.fit(&data))?;
    let (p, classes) = fit.params().dim();
    let coef = Array2::from_shape_fn((classes, p + 1), |(class, j)| match j {
        0 => fit.intercept()[class],
        _ => fit.params()[(j - 1, class)],
    });
    write_matrix(job, "coef", &coef)
}

/// Hamerly's bounds do not pay for themselves on small data.
fn algorithm(rows: usize) -> KMeansAlgorithm {
    if rows < 1000 { KMeansAlgorithm::Lloyd } else { KMeansAlgorithm::Hamerly }
}

fn kmeans<F: Float>(job: &Job) -> Result {
    let data = DatasetBase::from(matrix::<F>(job, "x")?);
    let init = matrix::<F>(job, "init")?;
    let model = KMeans::params(init.nrows())
        .init_method(KMeansInit::Precomputed(init))
        .algorithm(algorithm(data.records.nrows()))
        .n_runs(1)
        .max_n_iterations(job.count("iterations")? as u64)
        .tolerance(F::min_positive_value());
    let fit = job.time(|| model.fit(&data))?;
    write_matrix(job, "centers", fit.centroids())
}

fn kmeans_default(job: &Job) -> Result {
    let data = DatasetBase::from(matrix::<f64>(job, "x")?);
    let (n, p) = data.records.dim();
    let (k, seeds) = (job.count("k")?, job.count("seeds")?);
    let fit = |seed| {
        KMeans::params_with_rng(k, Xoshiro256Plus::seed_from_u64(seed))
            .algorithm(algorithm(n))
            .n_runs(1)
            .tolerance(1e-2)
            .fit(&data)
    };
    let fits = job.time(|| (0..seeds as u64).map(fit).collect::<Result<Vec<_>, _>>())?;
    let centers = fits.iter().flat_map(|fit| fit.centroids()).copied();
    job.write("centers", &[seeds, k, p], centers)
}

fn pca(job: &Job) -> Result {
    let data = DatasetBase::from(matrix::<f64>(job, "x")?);
    let model = Pca::params(job.count("k")?);
    let fit = job.time(|| model.fit(&data))?;
    // `explained_variance` divides by the number of components less one, not that of the rows.
    let freedom = data.records.nrows() as f64 - 1.0;
    let variances = fit.singular_values().mapv(|s| s * s / freedom);
    job.write("variances", &[variances.len()], variances)?;
    write_matrix(job, "components", fit.components())
}

fn svc(job: &Job) -> Result {
    let data = Dataset::new(matrix::<f64>(job, "x")?, vector(job, "y", |y| y > 0.0)?);
    let n = data.targets.len();
    // linfa holds the whole kernel matrix.
    if !fits_in_memory(n * n) {
        return Ok(());
    }
    let c = job.number("c")?;
    let model = Svm::<f64, bool>::params()
        .pos_neg_weights(c, c)
        .gaussian_kernel(job.number("gamma")?.recip())
        .eps(1e-3);
    let fit = job.time(|| model.fit(&data))?;
    job.write("dual", &[n], fit.alpha)
}

fn silhouette(job: &Job) -> Result {
    let labels = vector(job, "labels", |label| label as usize)?;
    let data = DatasetBase::new(matrix::<f64>(job, "x")?, labels);
    job.write_value(job.time(|| data.silhouette_score())?)
}

/// linfa takes only probabilities, and works in `f32`.
fn auc(job: &Job) -> Result {
    let scores = job.vector("scores")?;
    if !scores.iter().all(|score| (0.0..=1.0).contains(score)) {
        return Ok(());
    }
    let scores: Vec<Pr> = scores.iter().map(|&score| Pr::new(score as f32)).collect();
    let y = vector(job, "y", |y| y > 0.0)?.to_vec();
    let area = job.time(|| scores.as_slice().roc(&y).map(|roc| roc.area_under_curve()))?;
    job.write_value(area.into())
}

fn dbscan(job: &Job) -> Result {
    let x = matrix::<f64>(job, "x")?;
    let model = Dbscan::params(job.count("min_points")?).tolerance(job.number("radius")?);
    let labels = job.time(|| model.transform(&x))?;
    job.write("labels", &[labels.len()], labels.iter().map(|it| it.map_or(-1.0, |it| it as f64)))
}

fn pls(job: &Job) -> Result {
    let y = vector(job, "y", |y| y)?.insert_axis(ndarray16::Axis(1));
    let data = DatasetBase::new(matrix::<f64>(job, "x")?, y);
    let model = PlsRegression::params(job.count("k")?).scale(false);
    let fitted: Array2<f64> =
        job.time(|| model.fit(&data).map(|fit| fit.predict(&data.records)))?;
    job.write("fitted", &[fitted.len()], fitted)
}
