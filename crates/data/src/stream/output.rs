//! Writes what becomes of each chunk to one Parquet file.

use std::path::Path;

use statlearn_core::{Error, ErrorKind, Result};

use super::Source;
use crate::Table;
use crate::parquet::ParquetWriter;
use crate::source::cannot_write;

impl Source<'_> {
    /// Writes the table that `change` makes of each chunk, in order, as one Parquet file. The chunks have
    /// at least the given columns. Returns the number of rows written.
    ///
    /// The file appears only once it is whole, so an error leaves any older one as it was.
    pub fn write_parquet(
        &self,
        path: impl AsRef<Path>,
        columns: &[String],
        change: impl Fn(&Table) -> Result<Table> + Sync,
    ) -> Result<u64> {
        let path = path.as_ref();
        self.require_outside(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let partial = path.with_file_name(format!(".{name}.{}.partial", std::process::id()));
        let write = || {
            let mut writer = ParquetWriter::new(&partial);
            let mut n_rows = 0;
            self.unchanged(|| {
                self.pass(columns)?.visit(&mut |chunk| {
                    let table = change(&chunk)?;
                    n_rows += table.n_rows() as u64;
                    writer.write(&table)
                })
            })?;
            writer.close()?;
            std::fs::rename(&partial, path)
                .map_err(|cause| cannot_write(cause).within(path.display()))?;
            Ok(n_rows)
        };
        write().inspect_err(|_| drop(std::fs::remove_file(&partial)))
    }

    /// Requires that writing this file would neither replace the source nor add to it.
    fn require_outside(&self, path: &Path) -> Result<()> {
        let Some(root) = self.files()?.and_then(|files| files.root.canonicalize().ok()) else {
            return Ok(());
        };
        let absolute = std::path::absolute(path).map_err(cannot_write)?;
        let places = absolute.ancestors().filter_map(|place| place.canonicalize().ok());
        if places.take(1).any(|place| place.starts_with(&root)) {
            let message = format!(
                "{} is part of the source that is being read; write to another place",
                path.display()
            );
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        }
        Ok(())
    }
}
