//! The `analyze` example, from its command line to its report.

#[path = "../../crates/statlearn/examples/analyze/input.rs"]
mod input;
#[path = "../../crates/statlearn/examples/analyze/reading.rs"]
mod reading;
#[path = "../../crates/statlearn/examples/analyze/steps.rs"]
mod steps;

use std::ops::ControlFlow;

use clap::Parser;
use input::{Options, Target};
use statlearn::data::samples;
use statlearn::{Data, KFold, Result};

fn report(arguments: &[&str]) -> Result<String> {
    let input = Options::parse_from([&["analyze"], arguments].concat())
        .read(&|_| ControlFlow::Continue(()))?;
    let data = Data::unlabeled(&input.x);
    let mut sections = vec![steps::explore(data)?];
    match &input.target {
        Target::Classes(labels) => sections.push(steps::classify(data.with_y(labels))?),
        Target::Numbers(y) => sections.push(steps::regress(data.with_y(y), &input.names)?),
        Target::None => {}
    }
    sections
        .iter()
        .flat_map(|section| &section.pictures)
        .try_for_each(|(_, picture)| picture.to_svg().map(drop))?;
    Ok(sections.iter().fold(input.description, |report, section| report + "\n" + &section.text))
}

fn report_on(name: &str, text: &str, arguments: &[&str]) -> Result<String> {
    let path = format!("{}/analyze-{name}.txt", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, text).unwrap();
    report(&[&[&*path], arguments].concat())
}

#[test]
fn the_main_job_agrees_with_scikit_learn_on_the_same_splits() {
    let mut folds = vec![0; 569];
    let splits = KFold::new(5).seed(7).stratified(&samples::breast_cancer().y).unwrap();
    splits
        .iter()
        .zip(b'0'..)
        .for_each(|(split, fold)| split.test.iter().for_each(|&row| folds[row] = fold));
    assert_eq!(folds, include_str!("../reference/main_job_folds.txt").trim().as_bytes());

    let report = report(&[]).unwrap();
    for expected in include_str!("../reference/main_job.txt").lines() {
        assert!(
            report.lines().any(|line| line.split_whitespace().eq(expected.split(' '))),
            "no {expected:?} in\n{report}"
        );
    }
}

#[test]
fn the_target_decides_the_task() {
    let wine = samples::wine().csv;
    assert!(report_on("classes", wine, &["--target", "cultivar"]).unwrap().contains("macro AUC"));
    assert!(
        report_on("numbers", wine, &["--target", "alcohol"]).unwrap().contains("Ridge regression")
    );
    assert!(!report_on("none", wine, &[]).unwrap().contains("cross-validation"));
}

#[test]
fn a_table_gives_the_same_report_however_it_was_saved() {
    let clean = samples::iris().csv;
    let each_line = |change: &dyn Fn(usize, &str) -> String| {
        clean.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect::<String>()
    };
    let variants = [
        ("bom", format!("\u{FEFF}{clean}")),
        ("crlf", clean.replace('\n', "\r\n")),
        ("quotes", each_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("padding", clean.replace(',', " ,  ")),
        (
            "blank-rows",
            each_line(&|at, line| format!("{line}{}", ["\n", "\n,,,,", "", ""][at % 4])),
        ),
        ("title", format!("Anderson's irises\n\n{clean}")),
        ("decimal-commas", clean.replace(',', ";").replace('.', ",")),
        ("tabs", clean.replace(',', "\t")),
        ("spaces", clean.replace(',', "   ")),
        (
            "write-csv",
            each_line(&|at, line| {
                if at == 0 { format!("\"\",{line}") } else { format!("\"{at}\",{line}") }
            }),
        ),
        (
            "write-table",
            each_line(&|at, line| {
                if at == 0 { line.to_owned() } else { format!("\"{at}\",{line}") }.replace(',', " ")
            }),
        ),
    ];
    let expected = report_on("clean", clean, &["--target", "species"]).unwrap();
    for (name, text) in variants {
        assert_eq!(report_on(name, &text, &["--target", "species"]).unwrap(), expected, "{name}");
    }

    let gap = format!("{clean}5.0,NA,1.0,0.2,setosa\n");
    let message = report_on("gap", &gap, &["--target", "species"]).unwrap_err().to_string();
    assert!(message.contains("152") && message.contains("sepal_width"), "{message}");
    assert!(message.contains("--missing drop") && message.contains("--missing fill"), "{message}");
    let dropped = report_on("gap", &gap, &["--target", "species", "--missing", "drop"]).unwrap();
    assert!(dropped.lines().skip(1).eq(expected.lines().skip(1)));
}
