//! The tasks of statlearn-linear-models.

use statlearn_linear_models::{
    Data, ElasticNetPath, Family, Glm, LinearModel, Link, Logistic, Ols, RidgePath, Splits,
    WeightsAre,
};

use crate::job::{Job, Matrix, Result, Task};

pub const TASKS: &[Task] = &[
    ("ols", ols),
    ("ridge_loo", ridge_loo),
    ("enet_path", enet_path),
    ("enet_cv", enet_cv),
    ("glm", glm),
    ("multinomial", multinomial),
];

struct Inputs {
    x: Matrix,
    y: Vec<f64>,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
}

impl Inputs {
    fn read(job: &Job) -> Result<Self> {
        let (weights, offsets) = (job.optional("weights")?, job.optional("offset")?);
        Ok(Self { x: job.matrix("x")?, y: job.vector("y")?, weights, offsets })
    }

    fn data(&self) -> Data<'_, f64> {
        let x = self.x.view();
        let data =
            Data::new(self.offsets.as_ref().map_or(x, |offsets| x.offsets(offsets)), &self.y);
        self.weights.as_ref().map_or(data, |weights| data.weights(weights))
    }
}

fn family(job: &Job) -> Result<Family> {
    match job.text("family")? {
        "gaussian" => Ok(Family::gaussian()),
        "binomial" => Ok(Family::binomial()),
        "poisson" => Ok(Family::poisson()),
        "gamma" => Ok(Family::gamma().with_link(Link::Log)),
        other => Err(format!("there is no family called {other}").into()),
    }
}

fn row_of(model: &LinearModel) -> Vec<f64> {
    [&[model.intercept()], model.coefficients()].concat()
}

/// Times a fit, and its inference too if the job asks for it.
fn regression(
    job: &Job,
    fit: impl Fn(Data<'_, f64>) -> statlearn_core::Result<LinearModel>,
) -> Result {
    let (inputs, wants_inference) = (Inputs::read(job)?, *job.param("inference") == true);
    let data = inputs.data();
    let (model, inference) = job.time(|| {
        let model = fit(data)?;
        let inference =
            wants_inference.then(|| model.inference_with(data, WeightsAre::Counts)).transpose()?;
        Ok((model, inference))
    })?;
    let width = model.coefficients().len() + 1;
    if let Some(inference) = inference {
        let mut errors = vec![0.0; width];
        for term in inference.terms() {
            errors[term.column.map_or(0, |column| column + 1)] = term.standard_error;
        }
        job.write("std_errors", &[width], &errors)?;
    }
    job.write("coef", &[width], &row_of(&model))
}

fn ols(job: &Job) -> Result {
    let ols = Ols::new().intercept(*job.param("intercept") != false);
    regression(job, |data| ols.fit_with(data))
}

fn glm(job: &Job) -> Result {
    let glm = Glm::new(family(job)?).l2(job.number("l2")?);
    regression(job, |data| glm.fit_with(data))
}

fn ridge_loo(job: &Job) -> Result {
    let (inputs, lambdas) = (Inputs::read(job)?, job.vector("lambdas")?);
    let path = job.time(|| RidgePath::new().lambdas(&lambdas).fit_with(inputs.data()))?;
    job.write("mse", &[lambdas.len()], path.leave_one_out_errors())
}

fn path(job: &Job) -> Result<ElasticNetPath> {
    Ok(ElasticNetPath::new(job.number("l1_ratio")?)
        .family(family(job)?)
        .lambdas(&job.vector("lambdas")?))
}

fn enet_path(job: &Job) -> Result {
    let (inputs, estimator) = (Inputs::read(job)?, path(job)?);
    let path = job.time(|| estimator.fit_with(inputs.data()))?;
    let rows: Vec<f64> = path.models().flat_map(|model| row_of(&model)).collect();
    job.write("coef", &[path.lambdas().len(), path.n_features() + 1], &rows)
}

fn enet_cv(job: &Job) -> Result {
    let (inputs, estimator, folds) = (Inputs::read(job)?, path(job)?, job.labels("folds")?);
    let cv = job.time(|| estimator.cross_validate(inputs.data(), &Splits::from_folds(&folds)?))?;
    job.write("mse", &[cv.errors().len()], cv.errors())
}

fn multinomial(job: &Job) -> Result {
    let (x, labels) = (job.matrix("x")?, job.labels("y")?);
    let logistic = Logistic::new().multinomial(true).l2(job.number("l2")?);
    let model = job.time(|| logistic.fit(x.view(), &labels))?;
    let slopes = model.coefficients();
    let rows = model.intercepts().iter().zip(slopes.row_iter());
    let values: Vec<f64> = rows
        .flat_map(|(intercept, row)| [intercept].into_iter().chain(row.iter()))
        .copied()
        .collect();
    job.write("coef", &[slopes.nrows(), slopes.ncols() + 1], &values)
}
