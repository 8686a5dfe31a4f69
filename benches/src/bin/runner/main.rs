//! `runner JOB_DIR` times one library call on the arrays in a folder, and writes its results.

mod clustering;
mod data;
mod decomposition;
mod evaluation;
mod job;
mod kernels_svm;
mod linear_models;
mod predictions;
mod regression;
mod streamed;
mod tables;

use std::process::ExitCode;

use job::{Job, Result};

fn run() -> Result {
    let job = Job::open(std::env::args_os().nth(1).ok_or("usage: runner JOB_DIR")?.into())?;
    let tasks = [
        clustering::TASKS,
        data::TASKS,
        decomposition::TASKS,
        evaluation::TASKS,
        kernels_svm::TASKS,
        linear_models::TASKS,
        predictions::TASKS,
        regression::TASKS,
        streamed::TASKS,
        tables::TASKS,
    ]
    .concat();
    let task = tasks.iter().find(|(name, _)| *name == job.task());
    task.ok_or_else(|| format!("there is no task called {}", job.task()))?.1(&job)
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
