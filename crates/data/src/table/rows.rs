//! Choosing, sorting and grouping rows.

use std::ops::ControlFlow;
use std::sync::Arc;

use statlearn_compute::parallel;
use statlearn_core::dataset::{Frame, Watched};
use statlearn_core::{Error, ErrorKind, Progress, Result};

use super::{Origin, Row, Table};
use crate::column::{Column, Levels, SortKey};

/// What copying one value costs, in multiply-adds.
const COPY_WORK: usize = 16;

/// The rows that agree in the columns of [`Table::group_by`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// Their label in each of those columns, or `None` where they miss a value.
    pub key: Vec<Option<String>>,
    /// The rows, in their old order.
    pub table: Table,
}

impl Frame for Table {
    fn n_rows(&self) -> usize {
        Table::n_rows(self)
    }

    fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        Table::select_rows(self, rows)
    }
}

impl Table {
    /// The table with a callback, for a long fit or a cross-validation. `ControlFlow::Break` cancels it.
    pub fn progress<'a>(
        &'a self,
        callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
    ) -> Watched<'a, Self> {
        Watched::new(self, callback)
    }

    /// A copy of the given rows, which may repeat.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.n_rows()) {
            let message =
                format!("row {row} was asked for, but the table has only {}", self.n_rows());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(self.pick(rows))
    }

    /// A copy of the rows that meet a condition.
    ///
    /// ```
    /// let table = statlearn_data::TableReader::new().parse("age,town\n31,Bern\nNA,Bern\n58,Chur\n")?;
    /// let kept = table.filter(|row| Ok(row.number("age")? > 30.0 && row.is("town", "Bern")?))?;
    /// assert_eq!(kept.numbers("age")?, [31.0]);
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    pub fn filter(&self, mut condition: impl FnMut(Row<'_>) -> Result<bool>) -> Result<Self> {
        let mut kept = Vec::new();
        for row in self.rows() {
            if condition(row)? {
                kept.push(row.index());
            }
        }
        Ok(self.pick(&kept))
    }

    /// A copy without the rows that miss any value.
    #[must_use]
    pub fn drop_missing(&self) -> Self {
        self.complete_in(self.columns.iter().collect())
    }

    /// A copy without the rows that miss a value in these columns, such as the target.
    pub fn drop_missing_in(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        Ok(self.complete_in(self.named(names)?))
    }

    /// A copy in rising order of these columns. Text goes by its [levels](Column::levels), missing
    /// values come last, and ties keep their order.
    pub fn sort_by(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.sorted(names, |key| key)
    }

    /// As [`sort_by`](Self::sort_by), in falling order. Missing values still come last.
    pub fn sort_descending_by(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.sorted(names, std::cmp::Reverse)
    }

    /// A table for each combination of labels in these columns, in the order of their levels. Rows
    /// that miss a value form groups too, which come last.
    ///
    /// ```
    /// let table = statlearn_data::TableReader::new().parse("arm,y\nb,1\na,2\nb,3\n")?;
    /// let groups = table.group_by(&["arm"])?;
    /// assert_eq!(groups[1].key, [Some("b".to_owned())]);
    /// assert_eq!(groups[1].table.numbers("y")?, [1.0, 3.0]);
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    pub fn group_by(&self, names: &[impl AsRef<str>]) -> Result<Vec<Group>> {
        let factors: Vec<Levels> = self.named(names)?.into_iter().map(Levels::of).collect();
        let places = |row: usize| factors.iter().map(move |factor| factor.places[row]);
        let mut rows: Vec<usize> = (0..self.n_rows()).collect();
        rows.sort_by(|&a, &b| places(a).cmp(places(b)));
        let group = |rows: &[usize]| {
            let label =
                |factor: &Levels| factor.names.get(factor.places[rows[0]] as usize).cloned();
            Group { key: factors.iter().map(label).collect(), table: self.pick(rows) }
        };
        Ok(rows.chunk_by(|&a, &b| places(a).eq(places(b))).map(group).collect())
    }

    fn named(&self, names: &[impl AsRef<str>]) -> Result<Vec<&Column>> {
        names.iter().map(|name| self.column(name.as_ref())).collect()
    }

    fn complete_in(&self, columns: Vec<&Column>) -> Self {
        let mut rows: Vec<usize> = (0..self.n_rows()).collect();
        columns.iter().for_each(|column| rows.retain(|&row| !column.is_missing(row)));
        if rows.len() == self.n_rows() { self.clone() } else { self.pick(&rows) }
    }

    fn sorted<K: Ord>(&self, names: &[impl AsRef<str>], direct: fn(SortKey) -> K) -> Result<Self> {
        let mut rows: Vec<usize> = (0..self.n_rows()).collect();
        // Each sort is stable, so the column that is sorted by last decides first.
        for column in self.named(names)?.into_iter().rev() {
            let keys = column.sort_keys();
            rows.sort_by_cached_key(|&row| (keys[row].is_none(), keys[row].map(direct)));
        }
        Ok(self.pick(&rows))
    }

    pub(crate) fn pick(&self, rows: &[usize]) -> Self {
        let pick = |column: &Column| column.with_values(column.values.pick(rows));
        let positions = rows.iter().map(|&row| self.origin.positions[row]).collect();
        Self {
            columns: parallel::map_sized(self.columns.iter(), rows.len() * COPY_WORK, pick),
            places: self.places.clone(),
            row_names: self.row_names.as_ref().map(pick),
            origin: Origin { positions: Arc::new(positions), ..self.origin.clone() },
            prints_in_full: self.prints_in_full,
        }
    }

    pub(crate) fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        self.pick(&rows.collect::<Vec<_>>())
    }

    /// These rows above later ones of the same file, whose reader has learnt more since.
    pub(crate) fn above(self, mut later: Self) -> Self {
        let earlier_columns = self.columns.into_iter().chain(self.row_names);
        for (earlier, column) in
            earlier_columns.zip(later.columns.iter_mut().chain(&mut later.row_names))
        {
            let mut values = Arc::unwrap_or_clone(earlier.values);
            values.append(&column.values);
            column.values = Arc::new(values);
        }
        let positions = [&self.origin.positions[..], &later.origin.positions[..]].concat();
        later.origin.positions = Arc::new(positions);
        later
    }
}
