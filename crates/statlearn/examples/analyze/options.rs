//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::reading::Reading;

/// Explores a table, cross-validates a model of its target, and writes a report.
#[derive(Parser)]
#[command(name = "analyze")]
pub struct Options {
    /// A CSV or other text file, perhaps gzipped, or with the features xlsx and parquet a workbook or Parquet. Without one: the Wisconsin breast cancer data.
    pub file: Option<PathBuf>,
    /// The column to predict from all the others. Without it or a formula, the rows are only explored.
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// The model, such as "log(price) ~ area * district".
    #[arg(long, conflicts_with = "target")]
    pub formula: Option<String>,
    /// What the target is. By default that is judged from its values.
    #[arg(long)]
    pub task: Option<Task>,
    /// What to do about missing predictors. A row that misses its target is always dropped.
    #[arg(long, value_enum, default_value_t = Gaps::Fill)]
    pub missing: Gaps,
    /// A column to use as it is, although it looks like an ID, a code or a leak.
    #[arg(long, value_name = "COLUMN")]
    pub keep: Vec<String>,
    /// A column to leave out.
    #[arg(long, value_name = "COLUMN")]
    pub exclude: Vec<String>,
    /// A column of numbers or dates that stand for categories.
    #[arg(long, value_name = "COLUMN")]
    pub categorical: Vec<String>,
    /// A column that tells whose each row is, such as a patient's ID. By default one is looked for.
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// The folder for the report, its pictures, the fitted pipeline and any predictions.
    #[arg(long, alias = "pictures", value_name = "FOLDER", default_value = "analysis")]
    pub output: PathBuf,
    /// New rows, to predict with the pipeline in that folder. Without a FILE, nothing is fitted anew.
    #[arg(long, value_name = "NEW_FILE")]
    pub predict: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Task {
    Classification,
    Regression,
    Counts,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Gaps {
    /// Fill in the median or the commonest category, inside each fold.
    Fill,
    /// Drop each row that misses a value.
    Drop,
    /// Stop with an error.
    Refuse,
}
