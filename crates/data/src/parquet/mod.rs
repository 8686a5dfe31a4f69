//! Parquet files and folders.

mod file;
mod folder;
#[cfg(feature = "stream")]
mod row_groups;
mod write;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{DataType, Field};
use file::{Footer, OpenFile};
#[cfg(feature = "stream")]
pub(crate) use row_groups::{RowGroup, RowGroups};
use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result};
#[cfg(feature = "stream")]
pub(crate) use write::ParquetWriter;

use crate::arrow::{ColumnBuilder, ROW_NAMES, assemble};
use crate::brief::quoted;
use crate::reader::RowSource;
use crate::table::Origin;
use crate::{Column, Table, TableReader};

/// Progress is reported after this many rows.
const ROWS_IN_A_STEP: usize = 1 << 20;

/// The files of a table, and its columns.
struct DataSet<'a> {
    reader: TableReader<'a>,
    files: Vec<PathBuf>,
    /// The number of rows in each.
    counts: Vec<usize>,
    /// The columns to read from the files, and from their folders' names.
    fields: Vec<Field>,
    partitions: Vec<Column>,
    /// The place of each in the table.
    places: HashMap<String, usize>,
}

pub(crate) struct ParquetRows<'a> {
    set: DataSet<'a>,
    /// The file that is being read, which is the one before `next_file`.
    open: Option<OpenFile>,
    next_file: usize,
    n_rows_read: usize,
    n_rows: usize,
}

impl<'a> DataSet<'a> {
    fn new(reader: TableReader<'a>, path: &Path) -> Result<Self> {
        let files = folder::files(path)?;
        let (mut fields, counts) = common_fields(&files)?;
        let mut partitions = folder::partitions(path, &files, &reader)?;
        // Polars writes a partition's column into its files too.
        partitions.retain(|column| fields.iter().all(|field| *field.name() != column.name));

        let stored = fields.iter().map(|field| field.name().as_str());
        let names: Vec<&str> = stored.chain(partitions.iter().map(Column::name)).collect();
        let chosen =
            reader.columns_to_read(&names)?.into_iter().map(|index| names[index].to_owned());
        let mut places: HashMap<String, usize> = chosen.zip(0..).collect();
        places.insert(ROW_NAMES.into(), usize::MAX);
        fields.retain(|field| places.contains_key(field.name()));
        partitions.retain(|column| places.contains_key(column.name()));
        Ok(Self { reader, files, counts, fields, partitions, places })
    }

    /// The table of some rows, from their stored columns and, if there are partitions, their files.
    fn table(
        &self,
        mut columns: Vec<Column>,
        file_of_row: &[usize],
        rows: Range<usize>,
    ) -> Result<Table> {
        let spread = |column: &Column| column.with_values(column.values.pick(file_of_row));
        columns.extend(self.partitions.iter().map(spread));
        columns.sort_by_key(|column| self.places[&column.name]);
        let conventions = Arc::new(self.reader.conventions.clone());
        assemble(columns, Origin { conventions, ..Origin::numbered(rows) })
    }
}

impl<'a> ParquetRows<'a> {
    pub fn new(reader: TableReader<'a>, path: &Path) -> Result<Self> {
        let set = DataSet::new(reader, path)?;
        let n_rows = set.counts.iter().fold(0, |total: usize, &count| total.saturating_add(count));
        Ok(Self { set, open: None, next_file: 0, n_rows_read: 0, n_rows })
    }

    /// Appends some rows of one file to the columns, and gives their number.
    fn step(&mut self, most_rows: usize, columns: &mut [ColumnBuilder]) -> Result<usize> {
        let file = match &mut self.open {
            Some(file) if file.n_rows_left > 0 => file,
            exhausted => {
                let changed =
                    || Error::new(ErrorKind::Io, "a file has changed since it was opened");
                let path = self.set.files.get(self.next_file).ok_or_else(changed)?;
                self.next_file += 1;
                exhausted.insert(OpenFile::new(path, &self.set.fields)?)
            }
        };
        let n_rows = most_rows.min(file.n_rows_left).min(ROWS_IN_A_STEP);
        file.read(n_rows, columns)
            .map_err(|error| error.within(self.set.files[self.next_file - 1].display()))?;
        self.n_rows_read += n_rows;
        self.set.reader.monitor.step("row", self.n_rows_read, Some(self.n_rows))?;
        Ok(n_rows)
    }
}

/// The fields that all the files must have, and the number of rows in each.
fn common_fields(files: &[PathBuf]) -> Result<(Vec<Field>, Vec<usize>)> {
    let first = Footer::read(&files[0])?;
    let mut fields: Vec<Field> = first.fields().iter().map(|field| Field::clone(field)).collect();
    let mut counts = vec![first.n_rows];
    for path in &files[1..] {
        let footer = Footer::read(path)?;
        let differs = |name: &str| {
            let this = path.display();
            let first = files[0].display();
            let message = format!("only one of {this} and {first} has the column {}", quoted(name));
            Error::new(ErrorKind::InvalidData, message)
        };
        let mut own: HashMap<&String, &Field> =
            footer.fields().iter().map(|field| (field.name(), &**field)).collect();
        for field in &mut fields {
            let own = own.remove(field.name()).ok_or_else(|| differs(field.name()))?;
            // A column has no type in a file where it has no values.
            if *field.data_type() == DataType::Null {
                *field = own.clone();
            }
        }
        if let Some(extra) = own.into_keys().min() {
            return Err(differs(extra));
        }
        counts.push(footer.n_rows);
    }
    Ok((fields, counts))
}

impl RowSource for ParquetRows<'_> {
    fn take(&mut self, n_rows: usize) -> Result<Table> {
        let first_row = self.n_rows_read;
        let end = first_row + n_rows.min(self.n_rows - first_row);
        let builders =
            self.set.fields.iter().map(|field| ColumnBuilder::new(field, end - first_row));
        let mut builders: Vec<ColumnBuilder> = builders.collect::<Result<_>>()?;
        let mut file_of_row = Vec::new();
        while self.n_rows_read < end {
            let n_rows = self.step(end - self.n_rows_read, &mut builders)?;
            if !self.set.partitions.is_empty() {
                file_of_row.extend(std::iter::repeat_n(self.next_file - 1, n_rows));
            }
        }
        let finish = |builder: ColumnBuilder| builder.finish(first_row, &self.set.reader);
        let finished = parallel::map_sized(builders, end - first_row, finish);
        self.set.table(finished.into_iter().collect::<Result<_>>()?, &file_of_row, first_row..end)
    }
}
