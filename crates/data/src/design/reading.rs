//! How new rows are to be read, so that they are read as the training rows were.

use statlearn_core::Result;

use super::{Categories, Matching, Survey};
use crate::delimited::could_be_code;
use crate::reader::{Conventions, Role};
use crate::{Column, Table, TableReader};

/// The conventions of a training table's file.
#[derive(Clone, PartialEq)]
pub struct Reading(pub(crate) Conventions);

impl Reading {
    /// Those of this table.
    pub fn of(table: &Table) -> Self {
        let mut conventions = table.conventions().clone();
        // A column that training left out, such as an ID, may be wanted beside the predictions.
        for role in conventions.roles.values_mut().filter(|role| **role == Role::Skipped) {
            *role = Role::Text;
        }
        Self(conventions)
    }

    /// Notes that a column of the training table was read as these categories.
    pub fn note(
        &mut self,
        column: &Column,
        categories: &Categories,
        survey: &mut Survey,
    ) -> Result<()> {
        if categories.matching != Matching::Text {
            return Ok(());
        }
        // Among two-letter codes that were never missing, a first NA is a new code.
        if could_be_code("NA", categories.levels().iter().map(String::as_str))
            && !survey.has_gaps(column)?
        {
            self.0.roles.insert(column.name.clone(), Role::Codes);
        } else {
            self.keep_text(&column.name);
        }
        Ok(())
    }

    pub(crate) fn keep_text(&mut self, name: &str) {
        self.0.roles.entry(name.to_owned()).or_insert(Role::Text);
    }

    /// A reader of files that have these columns.
    pub fn reader<'a>(&self, expected_columns: Vec<String>) -> TableReader<'a> {
        let conventions = self.0.clone();
        TableReader { conventions, expected_columns, keeps_empty_rows: true, ..TableReader::new() }
    }
}
