//! Named columns of numbers and of text.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use statlearn_core::{Error, ErrorKind, OwnedFeatures, Result, check};

use crate::Encoder;

const MISSING: u32 = u32::MAX;

/// Text as codes into its distinct values, which are in order of first appearance.
#[derive(Debug, Clone, Default)]
pub(crate) struct Categories {
    pub levels: Vec<Arc<str>>,
    /// Beyond the levels for a missing value.
    pub codes: Vec<u32>,
    lookup: HashMap<Arc<str>, u32>,
}

impl PartialEq for Categories {
    fn eq(&self, other: &Self) -> bool {
        self.levels == other.levels && self.codes == other.codes
    }
}

impl Categories {
    fn code(&mut self, text: &str) -> u32 {
        const FEW: usize = 8;
        let known = if self.levels.len() <= FEW {
            self.levels.iter().position(|level| **level == *text).map(|code| code as u32)
        } else {
            self.lookup.get(text).copied()
        };
        known.unwrap_or_else(|| {
            let (level, code) = (Arc::<str>::from(text), self.levels.len() as u32);
            self.lookup.insert(level.clone(), code);
            self.levels.push(level);
            code
        })
    }

    pub fn push(&mut self, text: Option<&str>) {
        let code = text.map_or(MISSING, |text| self.code(text));
        self.codes.push(code);
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(*self.codes.get(row)? as usize).map(|level| &**level)
    }

    fn append(&mut self, other: &Self) {
        let recoded: Vec<u32> = other.levels.iter().map(|level| self.code(level)).collect();
        self.codes
            .extend(other.codes.iter().map(|&code| recoded.get(code as usize).unwrap_or(&MISSING)));
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Values {
    /// NaN is missing.
    Numeric(Vec<f64>),
    Text(Categories),
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numeric(a), Self::Numeric(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
            }
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => false,
        }
    }
}

/// A named column of numbers or of text, in which values may be missing.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) values: Values,
}

impl Column {
    /// A column of numbers, in which NaN is a missing value.
    pub fn numeric(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self { name: name.into(), values: Values::Numeric(values.into()) }
    }

    /// A column of text, in which `None` is a missing value.
    pub fn textual<'a, T: Into<Option<&'a str>>>(
        name: impl Into<String>,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut categories = Categories::default();
        values.into_iter().for_each(|value| categories.push(value.into()));
        Self { name: name.into(), values: Values::Text(categories) }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it holds numbers. A column that was read without any value does.
    pub fn is_numeric(&self) -> bool {
        matches!(self.values, Values::Numeric(_))
    }

    /// The number in a row, if there is one.
    pub fn number(&self, row: usize) -> Option<f64> {
        let Values::Numeric(numbers) = &self.values else { return None };
        numbers.get(row).copied().filter(|number| !number.is_nan())
    }

    /// The text in a row, if there is any.
    pub fn text(&self, row: usize) -> Option<&str> {
        let Values::Text(categories) = &self.values else { return None };
        categories.get(row)
    }

    /// The number of missing values.
    pub fn n_missing(&self) -> usize {
        (0..self.len()).filter(|&row| self.is_missing(row)).count()
    }

    /// The number of distinct values, apart from missing ones.
    pub fn n_distinct(&self) -> usize {
        match &self.values {
            Values::Text(categories) => categories.levels.len(),
            Values::Numeric(numbers) => {
                let mut sorted: Vec<f64> =
                    numbers.iter().copied().filter(|number| !number.is_nan()).collect();
                sorted.sort_unstable_by(f64::total_cmp);
                sorted.chunk_by(|a, b| a == b).count()
            }
        }
    }

    fn len(&self) -> usize {
        match &self.values {
            Values::Numeric(numbers) => numbers.len(),
            Values::Text(categories) => categories.codes.len(),
        }
    }

    pub(crate) fn is_missing(&self, row: usize) -> bool {
        match &self.values {
            Values::Numeric(numbers) => numbers[row].is_nan(),
            Values::Text(categories) => categories.codes[row] == MISSING,
        }
    }

    /// Any value as text.
    pub(crate) fn label(&self, row: usize) -> Option<String> {
        self.text(row).map(str::to_owned).or_else(|| Some((self.number(row)? + 0.0).to_string()))
    }
}

/// Named columns of equal length. Two tables are equal if their columns are.
///
/// ```
/// use statlearn_data::{Column, Table};
///
/// let table = Table::new(vec![
///     Column::numeric("age", [31.0, f64::NAN, 58.0]),
///     Column::textual("smokes", ["no", "no", "yes"]),
/// ])?;
/// assert!(table.numbers("age").is_err());
/// assert_eq!(table.drop_missing().numbers("age")?, [31.0, 58.0]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    columns: Vec<Column>,
    /// Each row's line in its file, or its own number if there is no file.
    lines: Vec<usize>,
    is_from_file: bool,
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns
    }
}

pub(crate) fn no_such_column<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let mut known: Vec<String> = known.take(41).map(|name| format!("{name:?}")).collect();
    known.iter_mut().skip(40).for_each(|last| *last = "…".into());
    Error::new(
        ErrorKind::InvalidSetting,
        format!("there is no column {name:?}; the columns are {}", known.join(", ")),
    )
}

impl Table {
    /// A table of columns that have distinct names, equal lengths and no infinite number.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        let (n_rows, mut seen) = (columns.first().map_or(0, Column::len), HashSet::new());
        for column @ Column { name, values } in &columns {
            check::length(name, column.len(), n_rows)?;
            if !seen.insert(name) {
                return Err(Error::new(
                    ErrorKind::InvalidData,
                    format!("two columns are called {name:?}"),
                ));
            }
            if let Values::Numeric(numbers) = values {
                check::each(name, numbers, "finite, or NaN if it is missing", |number| {
                    !number.is_infinite()
                })?;
            }
        }
        Ok(Self { columns, lines: (0..n_rows).collect(), is_from_file: false })
    }

    /// Reads a file with the defaults of [`TableReader`](crate::TableReader).
    pub fn read(path: impl AsRef<std::path::Path>) -> Result<Self> {
        crate::TableReader::new().read(path)
    }

    pub(crate) fn assemble(columns: Vec<Column>, lines: Vec<usize>) -> Self {
        Self { columns, lines, is_from_file: true }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns' names, in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(Column::name).collect()
    }

    /// The column of that name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let found = self.columns.iter().find(|column| column.name == name);
        found.ok_or_else(|| no_such_column(name, self.columns.iter().map(Column::name)))
    }

    /// A numeric column without missing values, such as the target of a regression.
    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        let column = self.column(name)?;
        self.require_complete(column)?;
        self.numbers_of(column)
    }

    /// Any column without missing values as text, such as the target of a classification.
    pub fn labels(&self, name: &str) -> Result<Vec<String>> {
        let column = self.column(name)?;
        self.require_complete(column)?;
        Ok((0..self.n_rows()).filter_map(|row| column.label(row)).collect())
    }

    /// Numeric columns without missing values, as features. For text, use an [`Encoder`].
    pub fn features(&self, names: &[impl AsRef<str>]) -> Result<OwnedFeatures> {
        Encoder::new()
            .columns(names.iter().map(AsRef::as_ref))
            .numbers_only()
            .fit(self)?
            .transform(self)
    }

    /// A copy with only these columns, in this order.
    pub fn select(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let columns =
            names.iter().map(|name| self.column(name.as_ref()).cloned()).collect::<Result<_>>()?;
        Ok(Self { columns: Self::new(columns)?.columns, lines: self.lines.clone(), ..*self })
    }

    /// A copy of the given rows, which may repeat.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.n_rows()) {
            let message =
                format!("row {row} was asked for, but the table has only {}", self.n_rows());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(self.pick(rows.iter().copied()))
    }

    /// A copy without the rows that miss any value.
    #[must_use]
    pub fn drop_missing(&self) -> Self {
        self.complete_in(&self.columns.iter().collect::<Vec<_>>())
    }

    /// A copy without the rows that miss a value in these columns, such as the target.
    pub fn drop_missing_in(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        Ok(self.complete_in(
            &names.iter().map(|name| self.column(name.as_ref())).collect::<Result<Vec<_>>>()?,
        ))
    }

    fn complete_in(&self, columns: &[&Column]) -> Self {
        let mut rows: Vec<usize> = (0..self.n_rows()).collect();
        columns.iter().for_each(|column| rows.retain(|&row| !column.is_missing(row)));
        self.pick(rows.iter().copied())
    }

    pub(crate) fn pick(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let pick = |column: &Column| match &column.values {
            Values::Numeric(numbers) => Column::numeric(
                &column.name,
                rows.clone().map(|row| numbers[row]).collect::<Vec<_>>(),
            ),
            Values::Text(categories) => {
                Column::textual(&column.name, rows.clone().map(|row| categories.get(row)))
            }
        };
        Self {
            columns: self.columns.iter().map(pick).collect(),
            lines: rows.map(|row| self.lines[row]).collect(),
            ..*self
        }
    }

    /// Adds rows. A numeric column that gets text has had only missing values.
    pub(crate) fn append(&mut self, parts: Vec<Values>, lines: &[usize]) -> Result<()> {
        let n_rows = self.n_rows();
        let too_large = || {
            let message =
                format!("a table of over {n_rows} rows does not fit in memory; read it in chunks");
            Error::new(ErrorKind::TooLarge, message)
        };
        if n_rows + lines.len() >= MISSING as usize {
            return Err(too_large());
        }
        for (column, part) in self.columns.iter_mut().zip(parts) {
            match (&mut column.values, part) {
                (Values::Numeric(numbers), Values::Numeric(more)) => {
                    numbers.try_reserve(more.len()).map_err(|_| too_large())?;
                    numbers.extend(more);
                }
                (Values::Text(categories), Values::Text(more)) => categories.append(&more),
                (values, Values::Text(mut more)) => {
                    more.codes.splice(..0, std::iter::repeat_n(MISSING, n_rows));
                    *values = Values::Text(more);
                }
                (Values::Text(_), Values::Numeric(_)) => unreachable!("a text column stays text"),
            }
        }
        self.lines.extend(lines);
        Ok(())
    }

    /// An error that names the line and the column.
    pub(crate) fn error_at(&self, row: usize, column: &Column, cause: &str) -> Error {
        let unit = if self.is_from_file { "line" } else { "row" };
        Error::new(
            ErrorKind::InvalidData,
            format!("{unit} {}, column {:?}: {cause}", self.lines[row], column.name),
        )
    }

    pub(crate) fn require_complete(&self, column: &Column) -> Result<()> {
        let Some(row) = (0..self.n_rows()).find(|&row| column.is_missing(row)) else {
            return Ok(());
        };
        let cause = format!(
            "the value is missing ({} in all); drop such rows with drop_missing, or fill them with Encoder::missing",
            column.n_missing()
        );
        Err(self.error_at(row, column, &cause))
    }

    pub(crate) fn numbers_of<'a>(&self, column: &'a Column) -> Result<&'a [f64]> {
        let Values::Numeric(numbers) = &column.values else {
            let message = format!("column {:?} holds text, where numbers are needed", column.name);
            return Err(Error::new(ErrorKind::InvalidData, message));
        };
        Ok(numbers)
    }
}
