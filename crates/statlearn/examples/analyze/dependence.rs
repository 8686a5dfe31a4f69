//! Whether rows belong together, and what that means for the folds and the standard errors.

use statlearn::data::Column;
use statlearn::linear_models::{Assumptions, StandardErrors, WithClusters};
use statlearn::prelude::*;
use statlearn::{Factors, Result, Splits};

use crate::report::Report;
use crate::triage::{groups_rows, has_word, numbers};

pub const N_FOLDS: usize = 5;
const SEED: u64 = 7;
/// In a shorter series, Newey and West's errors are too small by far.
const LEAST_ROWS_OF_SERIES: usize = 30;

pub enum Dependence {
    None,
    /// Rows with one value in this column have one owner, such as a patient.
    Groups(String),
    /// The rows follow each other in time.
    Series,
}

impl Dependence {
    pub fn of(
        table: &Table,
        targets: &[String],
        group: Option<&str>,
        report: &mut Report,
    ) -> Result<Self> {
        let columns =
            || table.columns().iter().filter(|column| !targets.iter().any(|t| t == column.name()));
        let found = columns().find(|column| groups_rows(table, column)).map(Column::name);
        if let Some(name) = group.or(found) {
            report.say(format!(
                "The rows come in {} groups by {name}. So each group stays in one fold, and standard errors \
                 are clustered. --group names another column.",
                table.column(name)?.n_distinct()
            ));
            return Ok(Self::Groups(name.to_owned()));
        }
        let Some(time) = columns().find(|column| orders_in_time(table, column)) else {
            return Ok(Self::None);
        };
        report.say(format!(
            "The rows are a series in {}. So each fold is one stretch of time, and standard errors allow \
             for autocorrelation. That judges no forecast, since later rows help to fit earlier ones.",
            time.name()
        ));
        Ok(Self::Series)
    }

    /// Independent rows are stratified by any classes.
    pub fn folds(&self, table: &Table, classes: Option<&[String]>) -> Result<Splits> {
        let folds = KFold::new(N_FOLDS).seed(SEED);
        match (self, classes) {
            (Self::Groups(name), _) => folds.grouped(&table.labels(name)?),
            (Self::Series, _) => folds.shuffle(false).split(table.n_rows()),
            (Self::None, Some(classes)) => folds.stratified(classes),
            (Self::None, None) => folds.split(table.n_rows()),
        }
    }

    /// Calls `infer` with the errors that suit these rows, which are `usual` if they are independent.
    pub fn infer<T>(
        &self,
        table: &Table,
        usual: StandardErrors,
        clusters: impl Fn(&str) -> Result<Factors>,
        infer: impl Fn(WithClusters<'_>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Groups(name) => infer(Assumptions::new().clusters(&clusters(name)?)),
            Self::Series => {
                let lags = (table.n_rows() as f64).powf(0.25).ceil() as usize;
                infer(StandardErrors::NeweyWest { lags }.into())
            }
            Self::None => infer(usual.into()),
        }
    }
}

/// Whether each row has a later date or year than the last.
fn orders_in_time(table: &Table, column: &Column) -> bool {
    let dates = Vec::from_iter((0..table.n_rows()).filter_map(|row| column.date_time(row)));
    let years = if has_word(column.name(), &["year"]) { numbers(table, column) } else { vec![] };
    let is_complete = dates.len().max(years.len()) == table.n_rows();
    table.n_rows() >= LEAST_ROWS_OF_SERIES
        && is_complete
        && dates.is_sorted_by(|a, b| a < b)
        && years.is_sorted_by(|a, b| a < b)
}
