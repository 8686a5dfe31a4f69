//! Reads a table from a file of any format.

mod chunks;
mod conventions;
mod settings;

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

pub(crate) use chunks::RowSource;
pub use chunks::TableChunks;
#[cfg(feature = "serde")]
pub(crate) use conventions::Precedent;
pub(crate) use conventions::{Conventions, Role};
use statlearn_core::{Error, Monitor, Result, check};

use crate::blocks::Blocks;
use crate::brief::quoted;
use crate::delimited::DelimitedRows;
use crate::source::{Format, Source};
use crate::table::no_such_column;
use crate::{Delimiter, Table};

/// Reads a file into a [`Table`], in parallel.
///
/// | extension | format | feature |
/// |---|---|---|
/// | `.parquet`, or a folder | Parquet | `parquet` |
/// | `.xlsx` | a sheet of a workbook | `xlsx` |
/// | `.gz` | compressed delimited text | `gzip` |
/// | any other | delimited text | |
///
/// The first rows of a text file show its delimiter, titles, header, row names and decimal mark. If
/// a file can be read in two ways, the error names the line and the setting that settles it. A
/// byte-order mark, any line ending, quotes, padding and blank rows change nothing.
///
/// A column holds numbers, or dates, if at least half its values are, and then any other value is an
/// error. One error lists all such columns. Missing are the empty field, `?`, `:`, and in any case
/// `NA`, `N/A`, `NaN`, `null`, `#N/A` and `<NA>`. Without a header, the columns are `column_1`,
/// `column_2` and so on.
///
/// ```
/// use statlearn_data::TableReader;
///
/// let text = "zip,income\n01234,52\n90210,unknown\n10001,48\n";
/// assert!(TableReader::new().parse(text).unwrap_err().to_string().contains("line 3, column 2"));
///
/// let table = TableReader::new().text_column("zip").missing_value("unknown").parse(text)?;
/// assert_eq!(table.drop_missing().labels("zip")?, ["01234", "10001"]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct TableReader<'a> {
    pub(crate) delimiter: Option<Delimiter>,
    pub(crate) header: Option<bool>,
    pub(crate) skip_lines: Option<usize>,
    pub(crate) skip_footer: Option<usize>,
    pub(crate) row_names: Option<bool>,
    pub(crate) decimal_comma: Option<bool>,
    pub(crate) day_first: Option<bool>,
    pub(crate) sheet: Option<String>,
    pub(crate) keeps_empty_rows: bool,
    pub(crate) conventions: Conventions,
    pub(crate) chosen_columns: Option<Vec<String>>,
    /// The columns that a setting names, which the file must have.
    pub(crate) required_columns: Vec<String>,
    /// The columns that an encoding needs. A row that has them all is the header.
    pub(crate) expected_columns: Vec<String>,
    pub(crate) monitor: Monitor<'a>,
}

impl<'a> TableReader<'a> {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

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

    pub(crate) fn role(&self, name: &str) -> Option<Role> {
        self.conventions.roles.get(name).copied()
    }

    /// The places of the columns to read among a file's, in the order that the table will have.
    pub(crate) fn columns_to_read(&self, names: &[&str]) -> Result<Vec<usize>> {
        let places: hashbrown::HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let place = |name: &String| {
            let absent = || no_such_column(name, names.iter().copied());
            places.get(name.as_str()).copied().ok_or_else(absent)
        };
        self.required_columns.iter().try_for_each(|name| place(name).map(drop))?;
        let mut chosen: Vec<usize> = match &self.chosen_columns {
            Some(chosen) => chosen.iter().map(place).collect::<Result<_>>()?,
            None => (0..names.len()).collect(),
        };
        let mut seen = HashSet::new();
        chosen
            .retain(|&place| self.role(names[place]) != Some(Role::Skipped) && seen.insert(place));
        Ok(chosen)
    }
}

/// Makes names distinct: a second `x` becomes `x_2`, unless that is taken.
pub(crate) fn with_suffixes(mut names: Vec<String>) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut last_suffix = hashbrown::HashMap::<String, usize>::new();
    for name in &mut names {
        let suffix = last_suffix.entry_ref(name.as_str()).or_default();
        *suffix += 1;
        if *suffix > 1 {
            while !taken.insert(format!("{name}_{suffix}")) {
                *suffix += 1;
            }
            *name = format!("{name}_{suffix}");
        }
    }
    names
}
