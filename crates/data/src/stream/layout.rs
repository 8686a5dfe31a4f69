//! Requires that every chunk has the same columns.

use std::mem::discriminant;

use statlearn_core::{Error, ErrorKind, Result};

use crate::brief::quoted;
use crate::{Column, Table};

/// The columns that a source's first chunks show. One that starts empty takes the kind of its first value.
#[derive(Default)]
pub(super) struct Layout {
    no_rows: Option<Table>,
    still_empty: Vec<String>,
}

impl Layout {
    /// Looks at one more chunk. Returns whether every column has now shown a value.
    pub fn see(&mut self, chunk: &Table) -> Result<bool> {
        let no_rows = self.no_rows.get_or_insert_with(|| {
            self.still_empty = chunk.names().into_iter().map(String::from).collect();
            chunk.pick(&[])
        });
        require_same_names(no_rows, chunk)?;
        let is_empty =
            |name: &String| chunk.column(name).is_ok_and(|it| it.values.are_all_missing());
        let shown = self.still_empty.extract_if(.., |name| !is_empty(name));
        for name in shown {
            let column = chunk.column(&name)?;
            no_rows.replace(column.with_values(column.values.pick(&[])))?;
        }
        Ok(self.still_empty.is_empty())
    }

    pub fn into_columns(self) -> Result<Table> {
        self.no_rows.ok_or_else(|| Error::new(ErrorKind::Shape, "there are no rows"))
    }
}

fn differs(name: &str, how: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidData, format!("column {} {how}", quoted(name)))
}

pub(super) fn require_same_names(first: &Table, chunk: &Table) -> Result<()> {
    let only_in = |table: &Table, other: &Table| {
        table.columns().iter().find(|column| !other.has(column.name())).map(|it| it.name.clone())
    };
    match (only_in(first, chunk), only_in(chunk, first)) {
        (Some(name), _) => Err(differs(&name, "is absent, but the first rows have it")),
        (_, Some(name)) => Err(differs(&name, "is new; the first rows do not have it")),
        _ => Ok(()),
    }
}

/// Requires that the `wanted` columns hold what the `first` rows' do. An empty one is given that kind.
pub(super) fn conform(mut chunk: Table, first: &Table, wanted: &[String]) -> Result<Table> {
    let storage = |column: &Column| discriminant(&*column.values);
    for name in wanted.iter().filter(|name| first.has(name)) {
        let column = chunk.column(name)?;
        let expected = first.column(name)?;
        if storage(column) == storage(expected) {
            continue;
        }
        if !column.values.are_all_missing() {
            let how = format_args!(
                "is of the kind {}, but of the kind {} in the first rows; correct it, or read it with text_column",
                column.kind(),
                expected.kind()
            );
            return Err(differs(name, how));
        }
        chunk.replace(expected.with_values(expected.values.missing_like(chunk.n_rows())))?;
    }
    Ok(chunk)
}
