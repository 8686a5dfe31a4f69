//! Tables that pandas, Polars and R wrote with their defaults; see `reference/tables.py`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use statlearn_data::{Column, Table};

const WRITERS: [&str; 12] = [
    "pandas.csv",
    "pandas.csv.gz",
    "pandas.parquet",
    "pandas.xlsx",
    "polars.csv",
    "polars.parquet",
    "polars.xlsx",
    "r.csv",
    "r.csv.gz",
    "r.csv2",
    "r.txt",
    "r.xlsx",
];

#[derive(Deserialize)]
struct Expected {
    name: String,
    kind: String,
    in_xlsx: bool,
    in_r: bool,
    values: Vec<Option<String>>,
}

impl Expected {
    fn check(&self, column: &Column, tolerance: f64) -> Result<(), String> {
        // Whether a code is a number or text, only its label matters.
        if self.kind != "code" && column.kind().to_string() != self.kind {
            return Err(format!("{column:?} is no {}", self.kind));
        }
        for (row, expected) in self.values.iter().enumerate() {
            let is_right = match (self.kind.as_str(), expected) {
                (_, None) => column.is_missing(row),
                ("number", Some(text)) => {
                    let expected: f64 = text.parse().unwrap();
                    column
                        .number(row)
                        .is_some_and(|x| (x - expected).abs() <= tolerance * expected.abs())
                }
                ("boolean", Some(text)) => column.boolean(row) == text.parse().ok(),
                (_, Some(text)) => column.label(row).as_deref() == Some(text),
            };
            if !is_right {
                return Err(format!(
                    "{}, row {row}: {:?} for {expected:?}",
                    self.name,
                    column.label(row)
                ));
            }
        }
        Ok(())
    }
}

fn check(description: &Path, writer: &str) -> Result<(), String> {
    let (is_r, is_xlsx) = (writer.starts_with("r."), writer.ends_with("xlsx"));
    let mut expected: Vec<Expected> =
        serde_json::from_slice(&std::fs::read(description).unwrap()).unwrap();
    expected.retain(|column| (column.in_r || !is_r) && (column.in_xlsx || !is_xlsx));
    if expected.is_empty() {
        return Ok(());
    }
    let has_value = |row: &usize| expected.iter().any(|column| column.values[*row].is_some());
    let n_rows = (0..expected[0].values.len()).rfind(has_value).map_or(0, |last| last + 1);
    let reader = statlearn_data::TableReader::new();
    // Without the columns that a writer lacks, a row can be empty.
    let has_empty_rows = !(0..n_rows).all(|row| has_value(&row));
    let outcome = reader.keep_empty_rows(has_empty_rows).read(description.with_extension(writer));
    // write.table puts no quotes around a date and its time, so not even R can read that file.
    if writer == "r.txt" && expected.iter().any(|column| column.kind == "date-time") {
        return outcome.map_or(Ok(()), |table| Err(format!("it should be refused: {table}")));
    }
    let table: Table = outcome.map_err(|error| error.to_string())?;
    let has_rows = (n_rows..=expected[0].values.len()).contains(&table.n_rows());
    if !has_rows || !expected.iter().map(|column| &column.name).eq(table.names()) {
        return Err(format!("its shape is wrong: {table}"));
    }
    // R and the writers of workbooks keep 15 or 16 digits.
    let tolerance = if is_r || is_xlsx { 1e-14 } else { 0.0 };
    expected
        .iter()
        .zip(table.columns())
        .try_for_each(|(expected, column)| expected.check(column, tolerance))
}

#[test]
fn every_format_of_every_writer_reads_back_equal() {
    let folder = std::env::var_os("STATLEARN_TABLES").map_or(crate::kept_file(""), PathBuf::from);
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let descriptions: Vec<PathBuf> =
        files.filter(|path| path.extension() == Some("json".as_ref())).collect();
    assert!(descriptions.len() >= 2);
    let mut failures = Vec::new();
    for description in &descriptions {
        for writer in WRITERS {
            let failure = check(description, writer).err();
            failures.extend(
                failure.map(|cause| format!("{} by {writer}: {cause}", description.display())),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
