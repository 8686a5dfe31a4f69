//! The saved pipeline, and its predictions for a new file.

use std::path::Path;

use serde::{Deserialize, Serialize};
use statlearn::data::{Column, Table};
use statlearn::formula::TableModel;
use statlearn::linear_models::{LinearModel, LogisticModel, RidgePathModel};
use statlearn::{Class, PipelineModel, Result, StandardizeModel};

use crate::reading::Reading;

type Standardized<M> = TableModel<PipelineModel<StandardizeModel, M>>;

#[derive(Serialize, Deserialize)]
pub enum Saved {
    Classes(Standardized<LogisticModel<Class>>),
    Numbers(Standardized<RidgePathModel>),
    Counts(Standardized<LinearModel>),
}

impl Saved {
    /// The rows of a file, with their predictions after them.
    pub fn predict(&self, file: &Path, reading: &Reading) -> Result<Table> {
        let reader = match self {
            Self::Classes(model) => model.reader(),
            Self::Numbers(model) => model.reader(),
            Self::Counts(model) => model.reader(),
        };
        let table = reading.apply(reader).read(file)?;
        let columns = match self {
            Self::Numbers(model) => vec![Column::numeric(heading(model)?, model.predict(&table)?)],
            Self::Counts(model) => vec![Column::numeric(heading(model)?, model.predict(&table)?)],
            Self::Classes(model) => {
                let probabilities = model.probabilities(&table)?;
                let of_class = |(j, class)| {
                    Column::numeric(
                        format!("probability of {class}"),
                        probabilities.col_as_slice(j),
                    )
                };
                let predicted = Column::textual(
                    heading(model)?,
                    model.predict(&table)?.iter().map(String::as_str),
                );
                [predicted]
                    .into_iter()
                    .chain(model.class_names()?.iter().enumerate().map(of_class))
                    .collect()
            }
        };
        // A column of the file is never replaced, even one of earlier predictions.
        Table::new([table.columns(), &columns].concat())?;
        columns.into_iter().try_fold(table, |table, column| table.with_column(column))
    }
}

fn heading<M>(model: &TableModel<M>) -> Result<String> {
    Ok(format!("predicted {}", model.response_name()?))
}
