//! From a table to a report: `analyze [FILE] [--target COLUMN | --formula FORMULA] [--predict NEW_FILE]`.
//!
//! Without a file, it looks at 569 breast biopsies. The statistics are in `classify.rs`, `regress.rs`
//! and `explore.rs`.

mod classify;
mod dependence;
mod doubts;
mod explore;
mod job;
mod options;
mod reading;
mod regress;
mod report;
mod serve;
mod study;
mod triage;

use std::io::Write;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use indicatif::ProgressBar;
use statlearn::Progress;

fn main() -> ExitCode {
    let options = options::Options::parse();
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(200));
    let outcome = job::run(&options, &|progress: Progress| {
        let total = progress.total.map_or(String::new(), |total| format!(" of {total}"));
        spinner.set_message(format!("{} {}{total}", progress.stage, progress.done));
        ControlFlow::Continue(())
    });
    spinner.finish_and_clear();
    match outcome {
        // The files are written, so a reader that stops early, as `head` does, is no failure.
        Ok(text) => drop(std::io::stdout().write_all(text.as_bytes())),
        Err(error) => {
            eprintln!("error: {}", job::with_flags(&*error));
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
