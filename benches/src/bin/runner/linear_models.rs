//! The tasks of statlearn-linear-models.

use rayon::prelude::*;
use statlearn_compute::flatten;
use statlearn_linear_models::{
    BoundedGlm, Data, Discriminant, ElasticNetPath, Factors, Family, Glm, GroupLassoPath, Huber,
    LinearModel, Link, Logistic, Ols, Ordinal, Path, QuantileRegression, RidgePath, Splits,
    WeightsAre,
};

use crate::job::{Job, Matrix, Result, Task};

pub const TASKS: &[Task] = &[
    ("ols", ols),
    ("many_ols", many_ols),
    ("ridge_loo", ridge_loo),
    ("enet_path", enet_path),
    ("enet_cv", enet_cv),
    ("glm", glm),
    ("multinomial", multinomial),
    ("effects", effects),
    ("discriminant", discriminant),
    ("group_path", group_path),
    ("model", model),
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

/// A regression on each run of so many rows, as a user would share them out.
fn many_ols(job: &Job) -> Result {
    let Inputs { x, y, .. } = Inputs::read(job)?;
    let x = x.view().as_mat::<f64>().ok_or("x must be a dense matrix of f64")?;
    let n_rows = job.count("rows")?;
    let fit = |(run, y): (usize, &[f64])| Ols::new().fit(x.subrows(run * n_rows, n_rows), y);
    let models: Vec<_> = job.time(|| y.par_chunks_exact(n_rows).enumerate().map(fit).collect())?;
    let values = Vec::from_iter(models.iter().flat_map(row_of));
    job.write("coef", &[models.len(), x.ncols() + 1], &values)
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
    write_path(job, &path)
}

fn group_path(job: &Job) -> Result {
    let inputs = Inputs::read(job)?;
    let estimator = GroupLassoPath::new()
        .family(family(job)?)
        .lambdas(&job.vector("lambdas")?)
        .group_sizes(job.indices("sizes")?);
    write_path(job, &job.time(|| estimator.fit_with(inputs.data()))?)
}

fn write_path(job: &Job, path: &Path) -> Result {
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

fn effects(job: &Job) -> Result {
    let inputs = Inputs::read(job)?;
    let codes: Vec<u32> = job
        .labels("codes")?
        .into_iter()
        .map(u32::try_from)
        .collect::<std::result::Result<_, _>>()?;
    let n_factors = codes.len() / inputs.y.len().max(1);
    let glm = Glm::new(family(job)?);
    let inference = job.time(|| {
        let column = |k: usize| Vec::from_iter(codes[k..].iter().step_by(n_factors).copied());
        let factors =
            (0..n_factors).fold(Factors::new(), |all, k| all.with(k.to_string(), column(k)));
        let data = inputs.data().with_x(inputs.data().x().absorb(&factors));
        glm.fit_with(data)?.inference_with(data, WeightsAre::Counts)
    })?;
    let p = inputs.x.view().n_columns();
    let [mut slopes, mut errors] = [vec![0.0; p], vec![0.0; p]];
    for (j, term) in inference.terms().into_iter().filter_map(|term| Some((term.column?, term))) {
        slopes[j] = term.estimate;
        errors[j] = term.standard_error;
    }
    job.write("coef", &[p], &slopes)?;
    job.write("std_errors", &[p], &errors)
}

fn discriminant(job: &Job) -> Result {
    let (x, labels) = (job.matrix("x")?, job.labels("y")?);
    let is_quadratic = *job.param("quadratic") == true;
    let estimator = if is_quadratic { Discriminant::quadratic() } else { Discriminant::linear() };
    let p = job.time(|| estimator.fit(x.view(), &labels)?.probabilities(x.view()))?;
    job.write("probabilities", &[p.nrows(), p.ncols()], &flatten(p.transpose()))
}

/// The slopes of one of the further regressions.
fn model(job: &Job) -> Result {
    let inputs = Inputs::read(job)?;
    let data = inputs.data();
    macro_rules! slopes {
        ($estimator:expr, $data:expr) => {{
            let estimator = $estimator;
            job.time(|| estimator.fit_with($data))?.coefficients().to_vec()
        }};
    }
    let slopes = match job.text("model")? {
        "quantile" => slopes!(QuantileRegression::new(job.number("tau")?), data),
        "huber" => slopes!(Huber::new(), data),
        "tweedie" => slopes!(Glm::new(Family::tweedie(job.number("power")?)), data),
        "firth" => slopes!(Glm::new(Family::binomial()).firth(true), data),
        "nonnegative" => slopes!(BoundedGlm::new(family(job)?).lower(&[0.0]), data),
        "stepwise" => slopes!(Glm::new(family(job)?).stepwise(), data),
        "ordinal" => {
            let labels = job.labels("y")?;
            slopes!(Ordinal::new(), data.with_y(&labels))
        }
        other => return Err(format!("there is no model called {other}").into()),
    };
    job.write("slopes", &[slopes.len()], &slopes)
}
