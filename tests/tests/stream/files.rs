//! Files and folders of each format, and what can go wrong with them.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use statlearn::data::{Column, LibsvmReader, Tables, write_libsvm};
use statlearn::prelude::*;
use statlearn::{ErrorKind, Progress, saved};
use statlearn_tests::{assert_all_close, assert_error};

use crate::{MANY, TOLERANCE, entries, folder, parts, table};

const FORMULA: &str = "answer ~ a + b + group";

fn write(table: &Table, path: &Path) {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("parquet") => table.write_parquet(path).unwrap(),
        _ => table.write_csv(path).unwrap(),
    }
}

/// A folder of twelve files, whose names do not sort as text.
fn write_parts(table: &Table, name: &str, extension: &str) -> PathBuf {
    let folder = folder(&format!("{name}-{extension}"));
    for (index, part) in parts(table, table.n_rows().div_ceil(12)).iter().enumerate() {
        write(part, &folder.join(format!("part-{index}.{extension}")));
    }
    folder
}

#[test]
fn files_and_folders_give_the_fit_in_memory() {
    let table = table(3000);
    let logistic = Logistic::new().formula(FORMULA);
    let lasso = ElasticNetPath::lasso()
        .tolerance(1e-10)
        .choose_by(KFold::new(4))
        .formula("y ~ a + b + time");
    let expected = entries(logistic.fit(&table).unwrap().coefficients());
    for extension in ["csv", "parquet"] {
        let whole = folder(&format!("whole-{extension}")).join(format!("table.{extension}"));
        write(&table, &whole);
        for path in [whole, write_parts(&table, "parts", extension)] {
            for source in [Source::new(&path), Source::new(&path).chunk_rows(97)] {
                assert_all_close(
                    &entries(logistic.fit_stream(&source).unwrap().coefficients()),
                    &expected,
                    TOLERANCE,
                );
                // The folds are the same only if the rows are numbered in order.
                assert_all_close(
                    lasso.fit_stream(&source).unwrap().coefficients(),
                    lasso.fit(&table).unwrap().coefficients(),
                    TOLERANCE,
                );
            }
        }
    }
}

#[test]
fn incomplete_rows_are_left_out_on_request() {
    let complete = table(3000);
    let mut y = complete.numbers("y").unwrap().to_vec();
    y.iter_mut().step_by(7).for_each(|value| *value = f64::NAN);
    let table = complete.with_column(Column::numeric("gappy", y)).unwrap();
    let kept = table.drop_missing();
    let lasso = ElasticNetPath::lasso().tolerance(1e-10).choose_by(KFold::new(4));
    let lasso = lasso.formula("gappy ~ a + b + time");
    for extension in ["csv", "parquet"] {
        let folder = write_parts(&table, "gaps", extension);
        assert!(lasso.fit_stream(&Source::new(&folder)).unwrap_err().to_string().contains("gappy"));
        let source = Source::new(&folder).drop_missing_in(&["gappy"]);
        assert_eq!(source.n_rows().unwrap(), kept.n_rows() as u64);
        assert_all_close(
            lasso.fit_stream(&source).unwrap().coefficients(),
            lasso.fit(&kept).unwrap().coefficients(),
            TOLERANCE,
        );
        let misspelt = Source::new(&folder).drop_missing_in(&["gapy"]).n_rows().unwrap_err();
        assert!(misspelt.to_string().contains("gapy"));
    }
}

#[test]
fn a_libsvm_file_has_numbered_columns() {
    let table = table(300);
    let x = table.features(&["a", "w", "time"]).unwrap();
    let y = table.numbers("y").unwrap();
    let path = folder("libsvm").join("rows.txt");
    write_libsvm(fs::File::create(&path).unwrap(), &x, y).unwrap();
    let source = Source::libsvm(&path, LibsvmReader::new()).chunk_rows(1);
    let fit = Ols::new().formula("y ~ .").fit_stream(&source).unwrap();
    assert_eq!(fit.feature_names(), ["x1", "x2", "x3"]);
    assert_all_close(fit.coefficients(), Ols::new().fit(&x, y).unwrap().coefficients(), TOLERANCE);
}

#[test]
fn a_csv_column_may_start_empty() {
    let path = folder("empty-start").join("late.csv");
    let rows = (0..40_000).map(|row| {
        format!("{},{}\n", row % 5, if row < 30_000 { "" } else { ["low", "high"][row % 2] })
    });
    fs::write(&path, "y,grade\n".to_owned() + &rows.collect::<String>()).unwrap();
    let pipeline = Ols::new().formula("y ~ grade").missing(Missing::Mean);
    let streamed = pipeline.fit_stream(&Source::new(&path).chunk_rows(500)).unwrap();
    assert_eq!(streamed.feature_names(), ["grade=low"]);
    assert_all_close(
        streamed.coefficients(),
        pipeline.fit(&Table::read(&path).unwrap()).unwrap().coefficients(),
        TOLERANCE,
    );
}

#[test]
fn threads_change_no_bit() {
    let folder = write_parts(&table(MANY), "threads", "parquet");
    let fits = |n_threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        pool.install(|| {
            let source = Source::new(&folder).chunk_rows(1000);
            let logistic = Logistic::new()
                .formula("answer ~ scale(a) + b + group")
                .fit_stream(&source)
                .unwrap();
            let means = KMeans::new(3)
                .restarts(1)
                .max_iterations(3)
                .formula("~ a + y")
                .fit_stream(&source)
                .unwrap();
            saved::to_bytes(&(logistic, means)).unwrap()
        })
    };
    let first = fits(1);
    assert!([2, 5, 5].into_iter().all(|n_threads| fits(n_threads) == first));
}

#[test]
fn a_fit_reports_its_progress_and_can_be_cancelled() {
    let folder = write_parts(&table(3000), "progress", "parquet");
    let n_whole_passes = AtomicUsize::new(0);
    let watch = |progress: Progress| {
        n_whole_passes.fetch_add(
            usize::from(progress.stage == "row" && progress.total == Some(progress.done)),
            Ordering::Relaxed,
        );
        if progress.stage == "pass" && progress.done == 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let outcome =
        Logistic::new().formula(FORMULA).fit_stream(&Source::new(folder).progress(&watch));
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(n_whole_passes.into_inner(), 2);
}

#[test]
fn a_file_that_changes_between_passes_is_named() {
    let table = table(3000);
    for extension in ["csv", "parquet"] {
        for file in ["part-4", "part-99"] {
            let folder = write_parts(&table, "changes", extension);
            let meddle = |progress: Progress| {
                if progress.stage == "pass" && progress.done == 1 {
                    write(&parts(&table, 100)[0], &folder.join(file).with_extension(extension));
                }
                ControlFlow::Continue(())
            };
            let source = Source::new(&folder).progress(&meddle);
            assert_error(
                Logistic::new().formula(FORMULA).fit_stream(&source),
                &[file, "has changed"],
            );
        }
    }
}

#[test]
fn chunks_that_change_between_passes_are_refused() {
    let parts = parts(&table(300), 30);
    let n_opened = AtomicUsize::new(0);
    let shrinking = Source::from_chunks(|| {
        Ok(parts[n_opened.fetch_add(1, Ordering::Relaxed)..].iter().cloned().map(Ok))
    });
    assert_error(Logistic::new().formula("answer ~ a").fit_stream(&shrinking), &["has changed"]);
}

#[test]
fn a_file_that_is_cut_short_or_has_other_columns_is_named() {
    let table = table(3000);
    let fit = |folder: &Path| Ols::new().formula("y ~ a + b").fit_stream(&Source::new(folder));
    for extension in ["csv", "parquet"] {
        let folder = write_parts(&table, "flawed", extension);
        let path = folder.join("part-7").with_extension(extension);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() - 40]).unwrap();
        assert_error(fit(&folder), &["part-7"]);
        write(&table.drop_columns(&["time"]).unwrap(), &path);
        assert_error(fit(&folder), &["part-7", "\"time\""]);
        write(
            &table
                .drop_columns(&["a"])
                .unwrap()
                .rename("group", "a")
                .unwrap()
                .derive("group", |_| Ok(0.0))
                .unwrap(),
            &path,
        );
        assert_error(fit(&folder), &["part-7", "\"a\""]);
    }
    assert_error(Source::new(folder("nothing")).n_rows(), &["holds no"]);
    assert_error(Source::new("absent.csv").n_rows(), &["absent.csv"]);
}
