//! The task that fits a regression from a formula, to compare with R.

use statlearn_compute::flatten;
use statlearn_core::faer::Mat;
use statlearn_core::{Factors, Result as Fitted};
use statlearn_data::Table;
use statlearn_formula::{TableModel, WithFormula};
use statlearn_linear_models::{
    Assumptions, Estimates, Family, Glm, Huber, Logistic, Ordinal, QuantileRegression, WithClusters,
};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("regression", regression)];

/// The fitted means or, with a column for each class, probabilities.
enum Fit {
    Means(Vec<f64>),
    Probabilities(Mat<f64>),
}

/// A table, with the column that its errors are clustered by, if any.
struct Sample<'a> {
    table: Table,
    cluster: Option<&'a str>,
}

impl Sample<'_> {
    fn infer<M, E: Into<Estimates>>(
        &self,
        fit: &TableModel<M>,
        infer: impl Fn(WithClusters<'_>) -> Fitted<E>,
    ) -> Fitted<Estimates> {
        let clusters: Option<Factors> =
            self.cluster.map(|name| fit.clusters(&self.table, &[name])).transpose()?;
        let plain = Assumptions::new();
        infer(clusters.as_ref().map_or(plain.into(), |clusters| plain.clusters(clusters)))
            .map(E::into)
    }
}

pub fn glm(job: &Job, model: &str) -> Result<Glm> {
    Ok(match model {
        "gaussian" => Glm::new(Family::gaussian()),
        "binomial" => Glm::new(Family::binomial()),
        "poisson" => Glm::new(Family::poisson()),
        "quasipoisson" => Glm::new(Family::quasi_poisson()),
        "tweedie" => Glm::new(Family::tweedie(job.number("power")?)),
        "firth" => Glm::new(Family::binomial()).firth(true),
        other => return Err(format!("there is no model called {other}").into()),
    })
}

fn regression(job: &Job) -> Result {
    let sample = Sample {
        table: Table::read(job.file("table.csv"))?,
        cluster: job.param("cluster").as_str(),
    };
    let table = &sample.table;
    let formula = job.text("formula")?;
    macro_rules! timed {
        ($estimator:expr, $infer:ident, $kind:ident, $predict:ident) => {{
            let pipeline = $estimator.formula(formula);
            job.time(|| {
                let fit = pipeline.fit(table)?;
                let estimates = sample.infer(&fit, |assumptions| fit.$infer(table, assumptions))?;
                Ok((estimates, Fit::$kind(fit.$predict(table)?)))
            })?
        }};
    }
    let model = job.text("model")?;
    let (estimates, fit) = match model {
        "multinomial" => {
            timed!(Logistic::new(), multinomial_inference_with, Probabilities, probabilities)
        }
        "ordinal" => timed!(Ordinal::new(), inference_with, Probabilities, probabilities),
        "quantile" => {
            timed!(QuantileRegression::new(job.number("tau")?), inference_with, Means, predict)
        }
        "huber" => timed!(Huber::new(), inference_with, Means, predict),
        _ => timed!(glm(job, model)?, inference_with, Means, predict),
    };

    let values = Vec::from_iter(estimates.terms().iter().map(|term| term.estimate));
    job.write("coef", &[values.len()], &values)?;
    job.write("std_errors", &[values.len()], &estimates.standard_errors())?;
    match fit {
        Fit::Means(means) => job.write("fitted", &[means.len()], &means)?,
        Fit::Probabilities(p) => {
            job.write("fitted", &[p.nrows(), p.ncols()], &flatten(p.transpose()))?
        }
    }
    // With fewer clusters than a term has columns, there is no test.
    let Ok(anova) = estimates.anova().inspect_err(|error| eprintln!("{error}")) else {
        return Ok(());
    };
    // R's car::Anova takes a GLM's dispersion as known.
    let anova =
        if ["quasipoisson", "tweedie"].contains(&model) { anova.chi_squared() } else { anova };
    let p_values = Vec::from_iter(
        anova.rows().iter().map(|row| row.test.map_or(f64::NAN, |test| test.p_value)),
    );
    job.write("term_p", &[p_values.len()], &p_values)
}
