//! Explores a table, and cross-validates a model of its target: `analyze [FILE] [--target COLUMN]`.
//!
//! Without a file, it looks at 569 breast biopsies. The statistics are in `steps.rs`.

mod input;
mod reading;
mod steps;

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use indicatif::ProgressBar;
use input::{Options, Target};
use statlearn::{Data, Progress};

fn run(options: &Options, spinner: &ProgressBar) -> Result<(), Box<dyn std::error::Error>> {
    let progress = |progress: Progress| {
        let total = progress.total.map_or(String::new(), |total| format!(" of {total}"));
        spinner.set_message(format!("{} {}{total}", progress.stage, progress.done));
        ControlFlow::Continue(())
    };
    let input = options.read(&progress)?;
    let data = Data::unlabeled(&input.x).progress(&progress);
    std::fs::create_dir_all(&options.pictures)?;
    let show = |section: steps::Section| {
        spinner.suspend(|| println!("{}", section.text));
        section
            .pictures
            .iter()
            .try_for_each(|(name, picture)| picture.save(options.pictures.join(name)))
    };

    spinner.suspend(|| println!("{}\n", input.description));
    show(steps::explore(data)?)?;
    match &input.target {
        Target::Classes(labels) => show(steps::classify(data.with_y(labels))?)?,
        Target::Numbers(y) => show(steps::regress(data.with_y(y), &input.names)?)?,
        Target::None => {}
    }
    spinner.suspend(|| println!("The pictures are in {}", options.pictures.display()));
    Ok(())
}

fn main() -> ExitCode {
    let (options, spinner) = (Options::parse(), ProgressBar::new_spinner());
    spinner.enable_steady_tick(Duration::from_millis(200));
    let outcome = run(&options, &spinner);
    spinner.finish_and_clear();
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
