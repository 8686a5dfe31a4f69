//! The settings of a [`TableReader`].

use std::ops::ControlFlow;

use statlearn_core::Progress;

use super::{Role, TableReader};
use crate::Delimiter;
use crate::blocks::monitor;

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
