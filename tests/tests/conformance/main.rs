//! One suite that every estimator, transformer and metric passes.

mod awkward;
mod cases;
mod defaults;
mod degenerate;
mod invariance;
mod kept_files;
mod layout;
mod names;
mod prediction;
mod progress;
mod same_bits;
mod saving;
mod settings;
mod subject;
mod subjects;
mod threads;
mod weights;

use std::panic::{AssertUnwindSafe, catch_unwind};

use subject::{Check, Subject};

/// Why a subject failed a check.
type Verdict = Result<(), Box<dyn std::error::Error>>;

/// Runs a test on every subject that is not exempt from the `check`, and lists all that fail it.
#[track_caller]
fn for_each_subject(check: Check, test: impl Fn(&Subject) -> Verdict) {
    let mut failures = Vec::new();
    for subject in subjects::all() {
        if let Some((_, reason)) = subject.exemptions.iter().find(|(exempt, _)| *exempt == check) {
            println!("{} is exempt: {reason}", subject.name);
            continue;
        }
        let verdict = catch_unwind(AssertUnwindSafe(|| test(&subject)))
            .unwrap_or_else(|_| Err("it panicked".into()));
        failures.extend(verdict.err().map(|why| format!("{}: {why}", subject.name)));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn require(holds: bool, why: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(why().into()) }
}

/// Requires that two lists of figures agree, each relatively where it is above 1.
fn agree(
    what: impl std::fmt::Display,
    actual: &[f64],
    expected: &[f64],
    tolerance: f64,
) -> Verdict {
    require(actual.len() == expected.len(), || {
        format!("{what}: {} figures, not {}", actual.len(), expected.len())
    })?;
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
    let first = actual.iter().zip(expected).position(|pair| !is_close(pair));
    first.map_or(Ok(()), |at| {
        Err(format!("{what}: figure {at} is {:?}, not {:?}", actual[at], expected[at]).into())
    })
}

/// Requires an error of the given kind whose message has the given words.
fn refused<T>(
    what: &str,
    result: statlearn::Result<T>,
    kind: statlearn::ErrorKind,
    words: &str,
) -> Verdict {
    let error = result.err().ok_or_else(|| format!("{what} was accepted"))?;
    require(error.kind() == kind && error.to_string().contains(words), || {
        format!("{what} gave {:?}: {error}", error.kind())
    })
}
