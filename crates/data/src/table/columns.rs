//! Adding, changing and dropping columns.

use std::collections::HashSet;

use statlearn_core::{Error, ErrorKind, Result};

use super::{Row, Table, check_finite};
use crate::Column;
use crate::brief::{self, quoted};

impl Table {
    /// A copy with only these columns, in this order.
    pub fn select(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let columns = names.iter().map(|name| self.column(name.as_ref()).cloned());
        self.with_only(columns.collect::<Result<_>>()?)
    }

    /// A copy without these columns.
    pub fn drop_columns(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let places = names.iter().map(|name| self.place(name.as_ref()));
        let dropped: HashSet<usize> = places.collect::<Result<_>>()?;
        let kept = (0..self.columns.len()).filter(|place| !dropped.contains(place));
        self.with_only(kept.map(|place| self.columns[place].clone()).collect())
    }

    /// A copy with this column in place of the one of its name, or else after the last.
    pub fn with_column(&self, column: Column) -> Result<Self> {
        check_finite(&column)?;
        if self.columns.is_empty() && self.n_rows() == 0 {
            return Self::new(vec![column]);
        }
        let mut columns = self.columns.clone();
        match self.places.get(&column.name) {
            Some(&place) => columns[place] = column,
            None => columns.push(column),
        }
        self.with_only(columns)
    }

    /// [`with_column`](Self::with_column), for numbers computed from each row. NaN is missing.
    ///
    /// ```
    /// let table = statlearn_data::TableReader::new().parse("price,area\n200,50\n210,70\n")?;
    /// let table = table.derive("rate", |row| Ok(row.number("price")? / row.number("area")?))?;
    /// assert_eq!(table.numbers("rate")?, [4.0, 3.0]);
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    pub fn derive(&self, name: &str, value: impl FnMut(Row<'_>) -> Result<f64>) -> Result<Self> {
        let values: Vec<f64> = self.rows().map(value).collect::<Result<_>>()?;
        let infinite = values.iter().position(|value| value.is_infinite());
        let column = Column::numeric(name, values);
        match infinite {
            Some(row) => {
                Err(self.error_at(row, &column, "it is infinite; give NaN to mean missing"))
            }
            None => self.with_column(column),
        }
    }

    /// A copy in which a column has another name.
    pub fn rename(&self, name: &str, new_name: &str) -> Result<Self> {
        let mut columns = self.columns.clone();
        columns[self.place(name)?].name = new_name.to_owned();
        self.with_only(columns)
    }

    /// A copy in which a column has become the [`row_names`](Self::row_names).
    pub fn with_row_names(&self, name: &str) -> Result<Self> {
        Ok(Self { row_names: Some(self.column(name)?.clone()), ..self.drop_columns(&[name])? })
    }

    /// A copy in which a column of any kind is a factor, with its labels in this order. The first is
    /// the reference level. Every label must be listed; a level that no row has is passed over.
    ///
    /// ```
    /// let table = statlearn_data::TableReader::new().parse("dose\nlow\nhigh\nmid\n")?;
    /// let table = table.with_levels("dose", &["low", "mid", "high"])?;
    /// assert_eq!(table.column("dose")?.levels(), ["low", "mid", "high"]);
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    pub fn with_levels(&self, name: &str, levels: &[impl AsRef<str>]) -> Result<Self> {
        let column = self.column(name)?;
        let mut listed = HashSet::new();
        if let Some(level) = levels.iter().map(AsRef::as_ref).find(|&level| !listed.insert(level)) {
            let message = format!("the level {} is listed twice", quoted(level));
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        }
        let factor = column.as_factor();
        if let Some(code) = factor.levels().iter().position(|level| !listed.contains(level)) {
            let cause = format!("{} is not among the levels", quoted(factor.levels().get(code)));
            return Err(self.error_at(factor.first_row_of(code), column, &cause));
        }
        let level_order = Some(levels.iter().map(|level| level.as_ref().to_owned()).collect());
        self.with_column(Column { level_order, ..column.clone() })
    }

    /// [`with_levels`](Self::with_levels) that only moves one level to the front, as R's `relevel`.
    pub fn with_reference(&self, name: &str, level: &str) -> Result<Self> {
        let mut levels = self.column(name)?.levels();
        let Some(place) = levels.iter().position(|known| known == level) else {
            let known = brief::list(levels.iter().map(|known| quoted(known)), brief::FEW);
            let message =
                format!("column {} has no level {}; it has {known}", quoted(name), quoted(level));
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        };
        levels[..=place].rotate_right(1);
        self.with_levels(name, &levels)
    }

    fn with_only(&self, columns: Vec<Column>) -> Result<Self> {
        Self::assemble(columns, self.row_names.clone(), self.origin.clone())
    }
}
