//! A streamed fit equals the fit in memory, which the other tests compare with R.

mod clusters;
mod designs;
mod files;
mod inference;
mod regression;
mod scores;

use std::path::PathBuf;

use statlearn::data::{Column, Source, Table};
use statlearn_tests::normal;

/// More than a sample holds, so that each solver must go on from the sample's fit.
const MANY: usize = 80_000;
const TOLERANCE: f64 = 1e-8;

/// Predictors of every kind, and a response for each family. The level "late" comes only at the end.
fn table(n: usize) -> Table {
    let [a, b, noise, other] = [1, 2, 3, 4].map(|seed| normal(seed, n));
    let column = |name: &str, value: &dyn Fn(usize) -> f64| {
        Column::numeric(name, Vec::from_iter((0..n).map(value)))
    };
    let labels = |name: &str, label: &dyn Fn(usize) -> &'static str| {
        Column::textual(name, (0..n).map(label))
    };
    let eta = |i: usize| 0.3 + 0.8 * a[i] - 0.5 * b[i] + 0.2 * (i % 3) as f64;
    Table::new(vec![
        column("a", &|i| a[i]),
        column("b", &|i| 1000.0 + b[i]),
        labels("group", &|i| if i + 40 >= n { "late" } else { ["north", "East", "south"][i % 3] }),
        column("firm", &|i| ((i * 7) % 23) as f64),
        column("w", &|i| (i % 4) as f64),
        column("time", &|i| 1.0 + (i % 5) as f64),
        column("y", &|i| eta(i) + noise[i]),
        column("count", &|i| (0.5 * eta(i) + noise[i]).exp().floor()),
        column("amount", &|i| (0.3 * eta(i) + 0.4 * noise[i]).exp()),
        column("hits", &|i| (2.0 + eta(i) + noise[i]).round().clamp(0.0, 5.0)),
        labels("answer", &|i| if eta(i) + 2.0 * noise[i] > 0.0 { "yes" } else { "no" }),
        labels("choice", &|i| match eta(i) + 2.0 * noise[i] {
            ..0.0 => "bus",
            _ if b[i] + 2.0 * other[i] > 0.0 => "car",
            _ => "rail",
        }),
    ])
    .unwrap()
}

fn parts(table: &Table, n_rows: usize) -> Vec<Table> {
    let rows = Vec::from_iter(0..table.n_rows());
    rows.chunks(n_rows).map(|rows| table.select_rows(rows).unwrap()).collect()
}

fn chunks(table: &Table, n_rows: usize) -> Source<'static> {
    let parts = parts(table, n_rows);
    Source::from_chunks(move || Ok(parts.clone().into_iter().map(Ok)))
}

/// A small table in chunks of 1, 7 and all its rows, and a large one.
fn sources() -> Vec<(Table, Source<'static>)> {
    let with_chunks = |(n, n_rows): (usize, usize)| (table(n), chunks(&table(n), n_rows));
    [(300, 1), (300, 7), (300, 300), (MANY, 9_973)].map(with_chunks).into()
}

/// An empty folder.
fn folder(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("stream").join(name);
    let _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}

fn entries(matrix: statlearn::faer::MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}
