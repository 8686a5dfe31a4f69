//! The settings of a [`TableReader`].

use std::ops::ControlFlow;

use statlearn_core::{Monitor, Progress};

use super::conventions::{Conventions, Role};
use crate::Delimiter;
use crate::blocks::monitor;

/// Reads a file into a [`Table`](crate::Table), in parallel.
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

impl TableReader<'_> {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn role(&self, name: &str) -> Option<Role> {
        self.conventions.roles.get(name).copied()
    }
}

/// Settings for where the table is, in a text file or a workbook.
impl TableReader<'_> {
    /// Sets the text's encoding, by a name that browsers know: `windows-1252`, `shift_jis`, `gbk`.
    /// It is UTF-8 by default, and a byte-order mark always decides.
    #[must_use]
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.conventions.encoding = Some(name.into());
        self
    }

    /// Chooses the sheet of a workbook. By default it is the first visible one.
    #[must_use]
    pub fn sheet(self, name: impl Into<String>) -> Self {
        Self { sheet: Some(name.into()), ..self }
    }

    /// Sets the delimiter.
    #[must_use]
    pub fn delimiter(self, delimiter: Delimiter) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Says whether the table's first row names its columns.
    #[must_use]
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Says that the table starts after exactly this many lines.
    #[must_use]
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// Says that exactly this many lines follow the table, apart from blank ones at the very end.
    /// With 0, even a last row called `Total` is data.
    #[must_use]
    pub fn skip_footer(self, lines: usize) -> Self {
        Self { skip_footer: Some(lines), ..self }
    }

    /// Says whether the first column holds [row names](crate::Table::row_names).
    #[must_use]
    pub fn row_names(self, row_names: bool) -> Self {
        Self { row_names: Some(row_names), ..self }
    }

    /// With `true`, a record without any value is a row of missing values, unless only such records
    /// follow it. [`Encoding::reader`](crate::Encoding::reader) sets this.
    #[must_use]
    pub fn keep_empty_rows(self, keep: bool) -> Self {
        Self { keeps_empty_rows: keep, ..self }
    }
}

/// Settings for how values are written.
impl TableReader<'_> {
    /// Says whether numbers are written `1.234,5`, or `1,234.5`.
    #[must_use]
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Says whether `05/01/2024` is in January, or in May.
    #[must_use]
    pub fn day_first(self, day_first: bool) -> Self {
        Self { day_first: Some(day_first), ..self }
    }

    /// Reads a column as dates or times in a [format](jiff::fmt::strtime) such as `%d/%m/%y` or
    /// `%Y%m%d %H%M`. `%y` is a year from 1969 to 2068.
    #[must_use]
    pub fn date_format(mut self, column: impl Into<String>, format: impl Into<String>) -> Self {
        let column = column.into();
        self.conventions.date_formats.insert(column.clone(), format.into());
        self.required_columns.push(column);
        self
    }

    /// Adds a way to write a missing value, such as `-999`, which then also marks `-999.0`.
    #[must_use]
    pub fn missing_value(mut self, marker: impl Into<String>) -> Self {
        self.conventions.missing_values.push(marker.into());
        self
    }

    /// With `false`, `NA` and its like are ordinary words in every column.
    #[must_use]
    pub fn usual_missing_values(mut self, are_missing: bool) -> Self {
        self.conventions.keeps_usual_markers = !are_missing;
        self
    }

    /// With `true`, the flag of a value is passed over, as in Eurostat's `200 b` and `: c`, or `12*`.
    #[must_use]
    pub fn drop_flags(mut self, drop: bool) -> Self {
        self.conventions.drops_flags = drop;
        self
    }
}

/// Settings for single columns, and for progress.
impl<'a> TableReader<'a> {
    /// Reads only these columns, in this order. Those of a Parquet file's others stay on the disk.
    #[must_use]
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { chosen_columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Leaves a column out.
    #[must_use]
    pub fn skip_column(self, name: impl Into<String>) -> Self {
        self.with_role(name.into(), Role::Skipped)
    }

    /// Reads a column as text, whatever it looks like, and keeps `Aa` apart from `AA`.
    #[must_use]
    pub fn text_column(self, name: impl Into<String>) -> Self {
        self.with_role(name.into(), Role::Text)
    }

    /// As [`text_column`](Self::text_column), and `NA` is a code in it, as for Namibia or sodium.
    #[must_use]
    pub fn code_column(self, name: impl Into<String>) -> Self {
        self.with_role(name.into(), Role::Codes)
    }

    /// Reads a column as numbers. A cell that holds none is missing, flags are passed over, and
    /// large integers are rounded.
    #[must_use]
    pub fn numeric_column(self, name: impl Into<String>) -> Self {
        self.with_role(name.into(), Role::Numeric)
    }

    /// Sets a callback that gets the bytes of text or the rows of Parquet read, and can cancel.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: monitor(callback), ..self }
    }

    fn with_role(mut self, name: String, role: Role) -> Self {
        self.conventions.roles.insert(name.clone(), role);
        self.required_columns.push(name);
        self
    }
}
