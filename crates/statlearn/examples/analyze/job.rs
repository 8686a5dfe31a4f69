//! The whole job, from the command line to the files that it writes.

use std::error::Error;
use std::fs;
use std::ops::ControlFlow;

use statlearn::Progress;
use statlearn::data::{TableReader, samples};
use statlearn::formula::saved;

use crate::options::{Options, Task};
use crate::report::Report;
use crate::serve::Saved;
use crate::study::Study;
use crate::{classify, explore, regress};

pub type Callback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

const PIPELINE: &str = "pipeline.json";

/// Does what the options ask, and gives the text to print.
pub fn run(options: &Options, progress: Callback<'_>) -> Result<String, Box<dyn Error>> {
    let mut text = String::new();
    if options.file.is_some() || options.predict.is_none() {
        text += &analyse(options, progress)?;
    }
    if let Some(file) = &options.predict {
        let path = options.output.join(PIPELINE);
        let json = fs::read_to_string(&path).map_err(|cause| {
            format!("cannot read {}: {cause}; analyse a table with a target first", path.display())
        })?;
        let predictions = saved::from_json::<Saved>(&json)?.predict(file, &options.reading)?;
        let path = options.output.join("predictions.csv");
        predictions.write_csv(&path)?;
        text += &format!("{} rows are predicted in {}\n", predictions.n_rows(), path.display());
    }
    Ok(text)
}

fn analyse(options: &Options, progress: Callback<'_>) -> Result<String, Box<dyn Error>> {
    let reader = options.reading.apply(TableReader::new()).progress(progress);
    let mut target = options.target.as_deref();
    let (title, table) = match &options.file {
        Some(file) => {
            (file.file_name().unwrap_or_default().display().to_string(), reader.read(file)?)
        }
        None => {
            target = target.or(Some("diagnosis"));
            (
                "Wisconsin breast cancer biopsies".to_owned(),
                reader.parse(samples::breast_cancer().csv)?,
            )
        }
    };
    let mut report = Report::default();
    let study = Study::new(table, target, options, &mut report)?;
    let model = match study.task {
        Some(Task::Classification) => Some(classify::classify(&study, &mut report)?),
        Some(Task::Regression) => Some(regress::regress(&study, &mut report)?),
        Some(Task::Counts) => Some(regress::regress_counts(&study, &mut report)?),
        None => None,
    };
    explore::explore(&study, &mut report)?;

    let write = |name: &str, contents: &str| {
        let path = options.output.join(name);
        let written = fs::create_dir_all(&options.output).and_then(|()| fs::write(&path, contents));
        written
            .map(|()| path.display().to_string())
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))
    };
    let mut text = report.to_text();
    text += &format!(
        "The report, with its pictures, is {}\n",
        write("report.html", &report.to_html(&title))?
    );
    for (name, svg) in report.pictures() {
        write(&format!("{name}.svg"), svg)?;
    }
    if let Some(model) = model {
        text += &format!(
            "The pipeline for --predict is {}\n",
            write(PIPELINE, &saved::to_json(&model)?)?
        );
    }
    Ok(text)
}

/// A message, with the library's remedies as this program's flags.
pub fn with_flags(error: &dyn Error) -> String {
    let remedies = [
        ("with drop_missing", "with --missing drop"),
        ("by setting missing", "with --missing fill"),
        ("switch it on in Cargo.toml", "give cargo that name with --features"),
        ("use a classifier", "use --task classification"),
    ];
    let message = remedies
        .iter()
        .fold(error.to_string(), |message, (remedy, flag)| message.replace(remedy, flag));
    let command = <Options as clap::CommandFactory>::command();
    let settings = command
        .get_arguments()
        .map(|flag| flag.get_id().as_str())
        .filter(|name| name.contains('_'));
    settings.fold(message, |message, name| {
        message.replace(&format!(" {name}"), &format!(" --{}", name.replace('_', "-")))
    })
}
