//! The row groups of a Parquet data set, each of which can be read by itself.

use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Field;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use statlearn_core::Result;

use super::DataSet;
use super::file::{Footer, decode, guarded, unreadable};
use crate::arrow::ColumnBuilder;
use crate::{Table, TableReader, source};

pub(crate) struct RowGroups(DataSet<'static>);

pub(crate) struct RowGroup<'a> {
    set: &'a DataSet<'static>,
    file: usize,
    metadata: Arc<ArrowReaderMetadata>,
    index: usize,
    /// The rows of the file that come before it.
    first_row: usize,
}

impl RowGroups {
    pub fn new(reader: TableReader<'static>, path: &Path) -> Result<Self> {
        DataSet::new(reader, path).map(Self)
    }

    /// The number of rows in each file.
    pub fn counts(&self) -> Vec<u64> {
        self.0.counts.iter().map(|&count| count as u64).collect()
    }

    pub fn of_file(&self, file: usize) -> Result<Vec<RowGroup<'_>>> {
        let metadata = Arc::new(Footer::read(&self.0.files[file])?.for_reading());
        let mut groups: Vec<RowGroup<'_>> = Vec::new();
        for index in 0..metadata.metadata().num_row_groups() {
            let first_row = groups.last().map_or(0, |last| last.first_row + last.n_rows());
            groups.push(RowGroup {
                set: &self.0,
                file,
                metadata: metadata.clone(),
                index,
                first_row,
            });
        }
        Ok(groups)
    }
}

impl<'a> RowGroup<'a> {
    pub fn n_rows(&self) -> usize {
        self.metadata.metadata().row_group(self.index).num_rows().max(0) as usize
    }

    /// Its rows, with only these columns or with all.
    pub fn chunks(
        &self,
        columns: Option<&'a [String]>,
        chunk_rows: usize,
    ) -> Result<impl Iterator<Item = Result<Table>> + use<'a>> {
        let Self { set, file, mut first_row, .. } = *self;
        let names: Option<hashbrown::HashSet<&String>> =
            columns.map(|names| names.iter().collect());
        let is_wanted =
            |field: &&Field| names.as_ref().is_none_or(|names| names.contains(field.name()));
        let fields = Vec::from_iter(set.fields.iter().filter(is_wanted));
        let in_file = |field: &&Field| decode(|| self.metadata.schema().index_of(field.name()));
        let indices: Vec<usize> = fields.iter().map(in_file).collect::<Result<_>>()?;
        let mut sorted = indices.clone();
        sorted.sort_unstable();
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            source::open(&set.files[file])?,
            ArrowReaderMetadata::clone(&self.metadata),
        )
        .with_row_groups(vec![self.index])
        .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), sorted.clone()))
        .with_batch_size(chunk_rows);
        let mut batches = decode(|| builder.build())?;

        let end = first_row + self.n_rows();
        let table_of = move |batch: &RecordBatch, first_row: usize| {
            let build = |(field, index): (&&Field, &usize)| {
                let mut builder = ColumnBuilder::new(field, batch.num_rows())?;
                // A batch has the file's order.
                let array = batch.column(sorted.partition_point(|other| other < index));
                guarded(|| builder.append(array))?;
                builder.finish(first_row, &set.reader)
            };
            let stored = fields.iter().zip(&indices).map(build).collect::<Result<_>>()?;
            let file_of_row =
                vec![file; if set.partitions.is_empty() { 0 } else { batch.num_rows() }];
            set.table(stored, &file_of_row, first_row..first_row + batch.num_rows())
        };
        Ok(std::iter::from_fn(move || {
            let mut read = || {
                let batch = decode(|| batches.next().transpose())?;
                let batch = batch.ok_or_else(|| unreadable("it ends too early"))?;
                let table = table_of(&batch, first_row)?;
                Ok((table, batch.num_rows()))
            };
            let outcome: Result<(Table, usize)> =
                if first_row < end { read() } else { return None };
            first_row = outcome.as_ref().map_or(end, |(_, n_rows)| first_row + n_rows);
            Some(outcome.map(|(table, _)| table))
        }))
    }
}
