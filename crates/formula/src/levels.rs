//! A column as a factor of its own, apart from any design.

use std::sync::Arc;

use statlearn_core::Result;
use statlearn_data::design::{Categories, Survey};
use statlearn_data::{Missing, Table};

/// A column's distinct values, and each row's place among them.
pub(crate) struct Levels {
    pub labels: Arc<[String]>,
    pub codes: Vec<u32>,
}

impl Levels {
    pub(crate) fn of(table: &Table, name: &str) -> Result<Self> {
        let column = table.column(name)?;
        let (categories, _) =
            Categories::learn(column, Missing::Refuse, 0, &mut Survey::default())?;
        Ok(Self {
            codes: categories.read(table, column, false)?,
            labels: categories.levels().clone(),
        })
    }
}
