//! The tasks of statlearn-data.

use statlearn_data::Table;

use crate::job::{Job, Result, Task};

pub const TASKS: &[Task] = &[("csv", csv)];

fn csv(job: &Job) -> Result {
    let path = job.file("table.csv");
    let name = job.text("column")?;
    let sum = job.time(|| {
        let table = Table::read(&path)?;
        Ok(table.column(name)?.to_numbers()?.iter().filter(|x| !x.is_nan()).sum())
    })?;
    job.write("value", &[1], &[sum])
}
