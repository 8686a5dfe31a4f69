//! The command line, and the table that it names.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use statlearn::data::samples;
use statlearn::prelude::*;
use statlearn::{Error, OwnedFeatures, Progress, Result};

use crate::reading::Reading;

/// A numeric target with up to this many whole values is taken for classes.
const MOST_NUMBERED_CLASSES: usize = 10;

/// Explores a table, and cross-validates a model of its target.
#[derive(Parser)]
pub struct Options {
    /// A CSV or similar file, or with those features Parquet, xlsx or gzip. Without one: the Wisconsin breast cancer data.
    file: Option<PathBuf>,
    /// The column to predict. Without one, the rows are only clustered.
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// What the target is. By default, classes if it is text or has up to 10 whole values.
    #[arg(long)]
    task: Option<Task>,
    /// What to do about missing values. By default they are an error.
    #[arg(long)]
    missing: Option<Remedy>,
    /// The folder for the pictures.
    #[arg(long, value_name = "FOLDER", default_value = "analysis")]
    pub pictures: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Task {
    Classification,
    Regression,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Remedy {
    /// Drop each row that misses a value.
    Drop,
    /// Fill in the column's mean, or its commonest category.
    Fill,
}

pub enum Target {
    None,
    Classes(Vec<String>),
    Numbers(Vec<f64>),
}

pub struct Input {
    pub description: String,
    pub x: OwnedFeatures,
    pub names: Vec<String>,
    pub target: Target,
}

impl Options {
    pub fn read(&self, progress: &(dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Result<Input> {
        let reader = self.reading.reader().progress(progress);
        let (mut table, target) = match &self.file {
            Some(file) => (reader.read(file)?, self.target.as_deref()),
            None => (
                reader.parse(samples::breast_cancer().csv)?,
                self.target.as_deref().or(Some("diagnosis")),
            ),
        };

        let (n_read, mut encoder) =
            (table.n_rows(), target.into_iter().fold(Encoder::new(), Encoder::target));
        match self.missing {
            Some(Remedy::Drop) => table = table.drop_missing(),
            Some(Remedy::Fill) => {
                (table, encoder) =
                    (table.drop_missing_in(target.as_slice())?, encoder.missing(Missing::Mean))
            }
            None => {}
        }
        let encoding = encoder.fit(&table).map_err(with_our_options)?;
        let mut description =
            format!("{} rows, {} features", table.n_rows(), encoding.n_features());
        if table.n_rows() < n_read {
            description +=
                &format!(" ({} rows with missing values dropped)", n_read - table.n_rows());
        }
        let target = target
            .map_or(Ok(Target::None), |name| self.target_of(&table, name))
            .map_err(with_our_options)?;
        Ok(Input {
            description,
            x: encoding.transform(&table).map_err(with_our_options)?,
            names: encoding.feature_names(),
            target,
        })
    }

    fn target_of(&self, table: &Table, name: &str) -> Result<Target> {
        let column = table.column(name)?;
        let is_whole = || {
            (0..table.n_rows())
                .filter_map(|row| column.number(row))
                .all(|value| value.fract() == 0.0)
        };
        // In a short table, even measurements have few values.
        let is_few = || column.n_distinct() <= MOST_NUMBERED_CLASSES.min(table.n_rows() / 5).max(2);
        let has_classes = self.task.map_or_else(
            || !column.is_numeric() || (is_whole() && is_few()),
            |task| task == Task::Classification,
        );
        Ok(if has_classes {
            Target::Classes(table.labels(name)?)
        } else {
            Target::Numbers(table.numbers(name)?.to_vec())
        })
    }
}

/// Replaces the library's remedies for missing values with this program's.
fn with_our_options(error: Error) -> Error {
    let message = error.to_string().replace("with drop_missing", "with --missing drop");
    Error::new(error.kind(), message.replace("by setting missing", "with --missing fill"))
}
