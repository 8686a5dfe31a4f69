//! A model's predictions as columns: of a table, of a Parquet file, or of a stream.

use statlearn_core::Result;
use statlearn_core::stream::{Chunk, Stage, Stream};
use statlearn_data::{Column, Table, Tables};

use crate::TableModel;

impl<M: Stage> TableModel<M> {
    /// A table's predictions as columns. A regression gives `prediction`; a classifier gives that and
    /// a `probability_` of each class; clusters give `cluster`; and a transformer gives its features.
    pub fn prediction_columns(&self, table: &Table) -> Result<Vec<Column>> {
        let names = self.model.names_after(self.names());
        let names = names.columns().unwrap_or_default();
        let mut values = vec![vec![0.0; table.n_rows()]; names.len()];
        if table.n_rows() > 0 {
            let predicted = self.model.apply(Chunk::new(self.features(table)?))?;
            predicted.x.view().for_each_stored(|row, j, value| values[j][row] += value);
        }
        let is_classes = self.response.as_ref().is_some_and(|response| response.is_classes);
        let classes = if is_classes { self.class_names()? } else { Vec::new() };
        let column = |(index, (name, values)): (usize, (&String, Vec<f64>))| match index {
            0 if is_classes => {
                Column::textual(name, values.iter().map(|&place| classes[place as usize].as_str()))
            }
            _ => Column::numeric(name, values),
        };
        Ok(names.iter().zip(values).enumerate().map(column).collect())
    }

    /// A table's predictions beside its response, from which `statlearn-evaluation` finds their scores.
    pub fn predictions<'a>(&self, tables: &'a dyn Tables) -> Result<Stream<'a>> {
        Ok(self.stream(tables)?.then(self.model.clone()))
    }

    /// Writes the columns to `keep`, such as an ID, and then the [predictions](Self::prediction_columns),
    /// with a row for each row of the source. Returns the number of rows.
    #[cfg(feature = "parquet")]
    pub fn predict_to_parquet(
        &self,
        source: &statlearn_data::Source<'_>,
        path: impl AsRef<std::path::Path>,
        keep: &[&str],
    ) -> Result<u64> {
        let mut read = self.columns();
        read.extend(keep.iter().map(|&name| name.to_owned()));
        source.write_parquet(path, &read, |table| {
            let kept = keep.iter().map(|name| table.column(name).cloned());
            let predicted = self.prediction_columns(table)?.into_iter().map(Ok);
            Table::new(kept.chain(predicted).collect::<Result<_>>()?)
        })
    }
}
