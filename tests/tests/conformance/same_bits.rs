//! Shows that a change to the code has changed no result: see docs/architecture.md.

use std::hash::{DefaultHasher, Hash, Hasher};

use statlearn::{Axis, Compressed, Data};

use crate::cases::Case;
use crate::subject::{Check, Subject};
use crate::subjects;

/// One line for each kind of data: a hash of the figures, and their sum, which shows how far they moved.
fn lines_of(subject: &Subject) -> Vec<String> {
    let is_quadratic = subject.exemptions.iter().any(|exempt| exempt.0 == Check::MillionRows);
    let small = Case::small(subject.target);
    let tall = Case::new(subject.target, if is_quadratic { 1200 } else { 20_000 }, 12);
    let wide = Case::new(subject.target, 150, 400);
    let sparse = Compressed::new(&tall.x, Axis::Columns).unwrap();
    let weights: Vec<f64> = (0..small.y.len()).map(|i| 1.0 + (i % 4) as f64).collect();
    let line = |kind: &str, case: &Case, data: Data<'_, f64>| match case.figures_of(subject, data) {
        Ok(figures) => {
            let mut hasher = DefaultHasher::new();
            figures.iter().for_each(|figure| figure.to_bits().hash(&mut hasher));
            let sum: f64 = figures.iter().map(|figure| figure.abs()).sum();
            format!("{}, {kind}: {:016x} {sum:e}", subject.name, hasher.finish())
        }
        Err(error) => format!("{}, {kind}: {:?}", subject.name, error.kind()),
    };
    vec![
        line("small", &small, small.data()),
        line("weighted", &small, small.data().weights(&weights)),
        line("tall", &tall, tall.data()),
        line("wide", &wide, wide.data()),
        line("sparse", &tall, tall.data().with_x((&sparse).into())),
    ]
}

#[test]
#[ignore = "it compares two versions of the code"]
fn results_equal_the_recorded_ones() {
    let path = std::env::var("STATLEARN_RECORD").expect("STATLEARN_RECORD names a file");
    let lines: Vec<String> = subjects::all().iter().flat_map(lines_of).collect();
    if !std::fs::exists(&path).unwrap() {
        return std::fs::write(path, lines.join("\n")).unwrap();
    }
    let recorded = std::fs::read_to_string(path).unwrap();
    let changes: Vec<String> = recorded
        .lines()
        .zip(&lines)
        .filter(|(before, now)| before != now)
        .map(|(before, now)| format!("- {before}\n+ {now}"))
        .collect();
    assert_eq!(recorded.lines().count(), lines.len(), "the subjects have changed");
    assert!(changes.is_empty(), "\n{}", changes.join("\n"));
}
