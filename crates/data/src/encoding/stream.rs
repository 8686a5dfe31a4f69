//! Learns an encoding from all the chunks of a table.

use serde::{Deserialize, Serialize};
use statlearn_core::Result;

use super::settings::ColumnSettings;
use super::tf_idf::Counting;
use super::{Encoder, Encoding, Options, TfIdf};
use crate::design::{Reading, Survey};
use crate::stream::{Learner, survey};
use crate::{Column, Table, Tables};

#[derive(Serialize, Deserialize)]
#[serde(remote = "TfIdf")]
pub(super) struct TfIdfFields {
    counting: Counting,
    min_documents: usize,
    max_terms: usize,
}

/// The columns that an encoder learns, each with its settings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EncodedColumns(Vec<(String, ColumnSettings)>);

impl Learner for EncodedColumns {
    fn columns(&self) -> Result<Vec<Vec<String>>> {
        Ok(self.0.iter().map(|(name, _)| vec![name.clone()]).collect())
    }

    fn prepare(&self) -> Result<impl Fn(usize, &Table, &mut Survey) -> Result<()>> {
        Ok(|item: usize, table: &Table, survey: &mut Survey| {
            let (name, settings) = &self.0[item];
            let reading = &mut Reading::of(table);
            settings.learn(table.column(name)?, Options::default(), reading, survey).map(drop)
        })
    }
}

impl Encoder {
    /// As [`fit`](Self::fit), from a table that need not fit in memory. It takes one pass for the
    /// categories and the means, and up to four for medians.
    pub fn fit_stream(&self, tables: &dyn Tables) -> Result<Encoding> {
        let no_rows = tables.columns()?;
        let named = |column: &Column| (column.name.clone(), self.settings_of(column));
        let columns = EncodedColumns(self.chosen(&no_rows)?.into_iter().map(named).collect());
        self.fit_by(&no_rows, &mut survey(tables, &columns)?)
    }
}
