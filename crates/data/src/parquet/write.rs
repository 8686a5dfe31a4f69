//! Writes tables as Parquet.

use std::fs::File;
use std::path::Path;

use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use statlearn_core::{Error, ErrorKind, Result};

use crate::Table;
use crate::brief::quoted;
use crate::source::{cannot_write, create};

impl Table {
    /// Writes the table as a Parquet file, compressed with Snappy, with the types of
    /// [`to_record_batch`](Self::to_record_batch).
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut writer = ParquetWriter::new(path.as_ref());
        writer.write(self)?;
        writer.close()
    }
}

/// A file whose columns are those of the first table that it is given.
pub(crate) struct ParquetWriter<'a> {
    path: &'a Path,
    open: Option<(ArrowWriter<File>, SchemaRef)>,
}

impl<'a> ParquetWriter<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, open: None }
    }

    pub fn write(&mut self, table: &Table) -> Result<()> {
        let batch = table.to_record_batch()?;
        let (writer, schema) = match &mut self.open {
            Some(open) => open,
            closed => {
                let properties =
                    WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                let writer =
                    ArrowWriter::try_new(create(self.path)?, batch.schema(), Some(properties));
                closed.insert((writer.map_err(cannot_write)?, batch.schema()))
            }
        };
        let mut fields = schema.fields().iter().zip(batch.schema_ref().fields());
        if let Some((first, field)) =
            fields.find(|(first, field)| first.data_type() != field.data_type())
        {
            let message = format!(
                "column {} needs the type {}, but its first rows had {}; read it with text_column",
                quoted(field.name()),
                field.data_type(),
                first.data_type()
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        writer.write(&batch).map_err(cannot_write)
    }

    pub fn close(self) -> Result<()> {
        let (writer, _) = self.open.ok_or_else(|| cannot_write("there are no rows"))?;
        writer.close().map(drop).map_err(cannot_write)
    }
}
