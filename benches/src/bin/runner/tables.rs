//! The tasks that start from a table.

use statlearn_core::Splits;
use statlearn_data::{Table, Value};
use statlearn_evaluation::{auc, cross_validate};
use statlearn_formula::{Formula, Then};
use statlearn_linear_models::Logistic;

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("design", design), ("table_cv", table_cv), ("record", record)];

/// A formula's dense design, and the sum of its entries.
fn design(job: &Job) -> Result {
    let formula = Formula::new(job.text("formula")?);
    let table = formula.complete_rows(&Table::read(job.file("table.csv"))?)?;
    let (_, x) = job.time(|| formula.fit_transform(&table))?;
    job.write("value", &[1], &[x.to_mat()?.sum()])
}

/// From a file to the mean AUC of a logistic regression, on five folds that take the rows in turn.
fn table_cv(job: &Job) -> Result {
    let formula = Formula::new(job.text("formula")?);
    let pipeline = formula.clone().then(Logistic::new().l2(1.0));
    let scores = job.time(|| {
        let table = formula.complete_rows(&Table::read(job.file("table.csv"))?)?;
        let splits = Splits::from_folds(&Vec::from_iter((0..table.n_rows()).map(|row| row % 5)))?;
        cross_validate(&pipeline, &table, &splits, |model, test| {
            auc(&model.labels(test)?, &model.probability_of("true", test)?, "true")
        })
    })?;
    job.write("value", &[1], &[scores.mean()])
}

/// That model's probability for the first row, from a record that is built in the timed call.
fn record(job: &Job) -> Result {
    let formula = Formula::new(job.text("formula")?);
    let table = formula.complete_rows(&Table::read(job.file("table.csv"))?)?;
    let model = formula.then(Logistic::new().l2(1.0)).fit(&table)?;
    let mut fields = Vec::new();
    for name in model.design().map_or(&[][..], |design| design.columns()) {
        let column = table.column(name)?;
        fields.push((name, column.number(0).map_or_else(|| column.text(0).into(), Value::from)));
    }
    let probability = job.time(|| model.probability_of("true", &Table::record(fields.clone())?))?;
    job.write("value", &[1], &probability)
}
