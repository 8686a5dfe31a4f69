//! The task that fits a regression from a formula, to compare with R.

use statlearn_data::Table;
use statlearn_formula::WithFormula;
use statlearn_linear_models::{Family, Glm};

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("regression", regression)];

fn regression(job: &Job) -> Result {
    let table = Table::read(job.file("table.csv"))?;
    let family = match job.text("model")? {
        "gaussian" => Family::gaussian(),
        "binomial" => Family::binomial(),
        "poisson" => Family::poisson(),
        other => return Err(format!("there is no model called {other}").into()),
    };
    let pipeline = Glm::new(family).formula(job.text("formula")?);
    let (fit, inference) = job.time(|| {
        let fit = pipeline.fit(&table)?;
        let inference = fit.inference(&table)?;
        Ok((fit, inference))
    })?;
    let estimates = Vec::from_iter(inference.terms().iter().map(|term| term.estimate));
    job.write("coef", &[estimates.len()], &estimates)?;
    job.write("std_errors", &[estimates.len()], &inference.standard_errors())?;
    job.write("fitted", &[table.n_rows()], &fit.predict(&table)?)
}
