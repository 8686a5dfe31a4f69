//! statlearn-data, through its public API.

mod arrow;
mod delimited;
mod encoding;
mod formats;
mod gower;
mod layout;
mod libsvm;
mod new_rows;
mod peers;
mod table;
mod values;

use std::path::PathBuf;

use statlearn_data::{ErrorKind, Result, Table, TableReader};

/// Asserts that a call failed in this way, with these words in its message.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn parse(text: &str) -> Result<Table> {
    TableReader::new().parse(text)
}

/// A table on one line, with numbers by value: `a=1|NA b=x|y`.
fn contents(table: &Table) -> String {
    let column = |column: &statlearn_data::Column| {
        let cell = |row| match column.number(row) {
            Some(number) => number.to_string(),
            None => column.label(row).unwrap_or("NA".into()).into_owned(),
        };
        format!("{}={}", column.name(), (0..table.n_rows()).map(cell).collect::<Vec<_>>().join("|"))
    };
    table.columns().iter().map(column).collect::<Vec<_>>().join(" ")
}

/// Asserts the [`contents`] that the default reader finds in each text.
#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    let found =
        |text: &str| parse(text).map_or_else(|error| error.to_string(), |table| contents(&table));
    let wrong = cases.iter().filter(|(text, expected)| found(text) != *expected);
    let wrong: Vec<_> = wrong.map(|(text, _)| (text, found(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Asserts that the default reader refuses each text, with these words in its message.
#[track_caller]
fn assert_asks(cases: &[(&str, &str)]) {
    let asks = |text: &str, words: &str| {
        parse(text).is_err_and(|error| {
            error.kind() == ErrorKind::Parse && error.to_string().contains(words)
        })
    };
    let wrong = cases.iter().filter(|(text, words)| !asks(text, words));
    let wrong: Vec<_> =
        wrong.map(|(text, _)| (text, parse(text).map(|table| contents(&table)))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// A file that `reference/tables.py` wrote.
fn kept_file(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "reference/tables", name].iter().collect()
}

fn scratch_file(name: &str) -> PathBuf {
    [env!("CARGO_TARGET_TMPDIR"), name].iter().collect()
}
