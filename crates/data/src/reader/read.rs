//! Sends a file to the reader of its format.

use std::io::Read;
use std::path::Path;

use statlearn_core::{Error, Result, check};

use super::chunks::{RowSource, TableChunks};
use super::settings::TableReader;
use crate::blocks::Blocks;
use crate::brief::quoted;
use crate::delimited::DelimitedRows;
use crate::source::{Format, Source};
use crate::table::Table;

impl Table {
    /// Reads a file with the defaults of [`TableReader`], in the format that its extension names.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        TableReader::new().read(path)
    }
}

impl<'a> TableReader<'a> {
    /// Reads a file, or a folder of Parquet files.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.open(path.as_ref())?.take(usize::MAX)
    }

    /// Reads delimited text from any source, such as standard input.
    pub fn read_from(&self, source: impl Read) -> Result<Table> {
        self.delimited(Source::new(source))?.take(usize::MAX)
    }

    /// Reads delimited text that is in memory.
    pub fn parse(&self, text: &str) -> Result<Table> {
        let blocks = Blocks::new(Source::new(text.as_bytes()), None, self.monitor);
        DelimitedRows::new(self.clone(), blocks)?.take(usize::MAX)
    }

    /// Reads a file as tables of `n_rows` rows, the last perhaps shorter. Memory is bounded, except
    /// for a workbook.
    pub fn chunks(&self, path: impl AsRef<Path>, n_rows: usize) -> Result<TableChunks<'a>> {
        check::at_least("the rows in a chunk", n_rows, 1)?;
        Ok(TableChunks::new(self.open(path.as_ref())?, n_rows))
    }

    /// [`chunks`](Self::chunks) of delimited text from any source.
    pub fn chunks_from(&self, source: impl Read + 'a, n_rows: usize) -> Result<TableChunks<'a>> {
        check::at_least("the rows in a chunk", n_rows, 1)?;
        Ok(TableChunks::new(Box::new(self.delimited(Source::new(source))?), n_rows))
    }

    fn open(&self, path: &Path) -> Result<Box<dyn RowSource + 'a>> {
        match Format::of(path) {
            Format::Text => Ok(Box::new(self.delimited(Source::open(path)?)?)),
            #[cfg(feature = "parquet")]
            Format::Parquet => Ok(Box::new(crate::parquet::ParquetRows::new(self.clone(), path)?)),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => Err(crate::source::needs_feature(path, "parquet")),
            #[cfg(feature = "xlsx")]
            Format::Xlsx => Ok(Box::new(crate::xlsx::open(self.clone(), path)?)),
            #[cfg(not(feature = "xlsx"))]
            Format::Xlsx => Err(crate::source::needs_feature(path, "xlsx")),
        }
    }

    fn delimited<'s>(&self, source: Source<'s>) -> Result<DelimitedRows<'s>>
    where
        'a: 's,
    {
        let encoding = self.conventions.encoding.as_deref().map(|label| {
            let unknown =
                || Error::setting("encoding", quoted(label), "a name like \"windows-1252\"");
            encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
        });
        DelimitedRows::new(self.clone(), Blocks::new(source, encoding.transpose()?, self.monitor))
    }
}
