//! Writes a table as Parquet.

use std::path::Path;

use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use statlearn_core::Result;

use crate::Table;
use crate::source::{cannot_write, create};

impl Table {
    /// Writes the table as a Parquet file, compressed with Snappy, with the types of
    /// [`to_record_batch`](Self::to_record_batch).
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Result<()> {
        let batch = self.to_record_batch()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer = ArrowWriter::try_new(create(path.as_ref())?, batch.schema(), Some(properties));
        let mut writer = writer.map_err(cannot_write)?;
        writer.write(&batch).map_err(cannot_write)?;
        writer.close().map(drop).map_err(cannot_write)
    }
}
