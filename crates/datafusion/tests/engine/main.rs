//! Fits on DataFusion and on Ballista equal those in memory.

#[cfg(feature = "ballista")]
mod cluster;
mod fits;
mod functions;

use datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};
use statlearn::data::{Column, Table};
use statlearn::stream::uniform;
use tempfile::TempDir;

const N_ROWS: usize = 1200;

/// Its name needs quotes in SQL.
const AGE: &str = "Age.Years";

fn table() -> Table {
    let draw = |seed: u64, row: usize| uniform(seed, row as u64) - 0.5;
    let column = |name: &str, value: &dyn Fn(usize) -> f64| {
        Column::numeric(name, Vec::from_iter((0..N_ROWS).map(value)))
    };
    let labels = |name: &str, label: &dyn Fn(usize) -> &'static str| {
        Column::textual(name, (0..N_ROWS).map(label))
    };
    let eta = |row: usize| draw(1, row) - 2.0 * draw(2, row) + 3.0 * draw(3, row);
    Table::new(vec![
        column("a", &|row| draw(1, row)),
        column(AGE, &|row| 50.0 + 40.0 * draw(2, row)),
        labels("shop", &|row| {
            if row + 100 >= N_ROWS { "late" } else { ["north", "south"][row % 2] }
        }),
        column("w", &|row| 1.0 + (row % 3) as f64),
        column("y", &eta),
        column("count", &|row| eta(row).exp().floor()),
        labels("answer", &|row| if eta(row) > 0.0 { "yes" } else { "no" }),
        labels("choice", &|row| if eta(row) > 0.5 { "bus" } else { ["car", "rail"][row % 7 % 2] }),
    ])
    .unwrap()
}

/// The table as six Parquet files.
fn files() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, rows) in Vec::from_iter(0..N_ROWS).chunks(N_ROWS / 6).enumerate() {
        table()
            .select_rows(rows)
            .unwrap()
            .write_parquet(folder.path().join(format!("{index}.parquet")))
            .unwrap();
    }
    folder
}

/// Makes the files the table `t`.
async fn with_files(context: SessionContext, folder: &TempDir) -> SessionContext {
    context
        .register_parquet("t", folder.path().to_str().unwrap(), ParquetReadOptions::default())
        .await
        .unwrap();
    context
}

async fn local(config: SessionConfig, folder: &TempDir) -> SessionContext {
    let mut context = SessionContext::new_with_config(config);
    statlearn_datafusion::register(&mut context).unwrap();
    with_files(context, folder).await
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(actual, expected): (&f64, &f64)| {
        (actual - expected).abs() <= 1e-8 * expected.abs().max(1.0)
    };
    assert!(actual.iter().zip(expected).all(is_close), "{actual:?} is not {expected:?}");
}
