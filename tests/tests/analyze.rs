//! The `analyze` example, from its command line to its report.

#[path = "../../crates/statlearn/examples/analyze/classify.rs"]
mod classify;
#[path = "../../crates/statlearn/examples/analyze/dependence.rs"]
mod dependence;
#[path = "../../crates/statlearn/examples/analyze/doubts.rs"]
mod doubts;
#[path = "../../crates/statlearn/examples/analyze/explore.rs"]
mod explore;
#[path = "../../crates/statlearn/examples/analyze/job.rs"]
mod job;
#[path = "../../crates/statlearn/examples/analyze/options.rs"]
mod options;
#[path = "../../crates/statlearn/examples/analyze/reading.rs"]
mod reading;
#[path = "../../crates/statlearn/examples/analyze/regress.rs"]
mod regress;
#[path = "../../crates/statlearn/examples/analyze/report.rs"]
mod report;
#[path = "../../crates/statlearn/examples/analyze/serve.rs"]
mod serve;
#[path = "../../crates/statlearn/examples/analyze/study.rs"]
mod study;
#[path = "../../crates/statlearn/examples/analyze/triage.rs"]
mod triage;

use std::ops::ControlFlow;

use clap::Parser;
use options::Options;
use statlearn::KFold;
use statlearn::data::{Table, samples};
use statlearn_tests::normal;

fn path(name: &str) -> String {
    format!("{}/analyze-{name}", env!("CARGO_TARGET_TMPDIR"))
}

/// What is printed, without the lines that name the folder.
fn report(name: &str, arguments: &[&str]) -> Result<String, String> {
    let options = Options::parse_from([&["analyze", "--output", &path(name)], arguments].concat());
    let text = job::run(&options, &|_| ControlFlow::Continue(()))
        .map_err(|error| job::with_flags(&*error))?;
    Ok(text
        .lines()
        .filter(|line| !line.contains(&path(name)))
        .map(|line| format!("{line}\n"))
        .collect())
}

fn report_on(name: &str, text: &str, arguments: &[&str]) -> Result<String, String> {
    let file = path(name) + ".txt";
    std::fs::write(&file, text).unwrap();
    report(name, &[&[&*file], arguments].concat())
}

#[track_caller]
fn assert_says(report: &str, phrases: &[&str]) {
    phrases
        .iter()
        .for_each(|phrase| assert!(report.contains(phrase), "no {phrase:?} in\n{report}"));
}

/// Noise, a count that depends on it, and columns that are no predictors.
fn shops() -> String {
    let noise = normal(1, 900);
    let row = |(row, z): (usize, &[f64])| {
        let visits = (0.5 + 0.6 * z[0] + 0.3 * z[2]).exp().floor();
        let size = if row == 7 { String::new() } else { z[1].to_string() };
        format!(
            "{},shop {},{},{size},Bern,{},{visits}\n",
            5_000 + 7 * row,
            row % 250,
            z[0],
            visits.ln_1p()
        )
    };
    format!(
        "ShopId,name,<b>age</b>,size,town,logged,visits\n{}",
        String::from_iter(noise.chunks(3).enumerate().map(row))
    )
}

#[test]
fn it_says_what_it_left_out_and_does_not_mistake_counts_or_noise() {
    let report = report_on("shops", &shops(), &["--target", "visits"]).unwrap();
    assert_says(
        &report,
        &[
            "ShopId: numbers the rows",
            "name: has 250 different labels",
            "town: is constant",
            "logged: is the target in another form",
            "Rows that miss a predictor: 1.",
            "taken for counts",
            "Poisson regression",
            "no better than noise",
        ],
    );
    let html = std::fs::read_to_string(path("shops") + "/report.html").unwrap();
    assert!(
        html.contains("&lt;b&gt;age&lt;/b&gt;") && !html.contains("<b>") && html.contains("<svg")
    );
}

#[test]
fn it_finds_leaks_and_codes() {
    let noise = normal(2, 1_200);
    let row = |(row, z): (usize, &[f64])| {
        let [cash, card] = [z[0], z[1]].map(|z| (500.0 * z.abs()).round());
        let direction = if z[2] > 0.0 { "up" } else { "down" };
        format!("{},{cash},{card},{},{},{direction},{}\n", row * row % 7, cash + card, z[2], z[3])
    };
    let text = format!(
        "store,cash,card,total,change,direction,size\n{}",
        String::from_iter(noise.chunks(4).enumerate().map(row))
    );
    let totals = report_on("totals", &text, &["--target", "total"]).unwrap();
    assert_says(
        &totals,
        &["cash: gives the target", "card: gives the target", "categories: store.", "store=2"],
    );
    assert!(!totals.contains("size: "), "{totals}");
    let directions = report_on("directions", &text, &["--target", "direction"]).unwrap();
    assert_says(&directions, &["change: alone tells"]);
    let slip = report_on("slip", &format!("{text}1,2,3,5,0.5,up,big\n"), &[]).unwrap_err();
    assert_says(&slip, &["--missing-value", "--text-column"]);
}

#[test]
fn the_saved_pipeline_predicts_a_new_file() {
    report_on(
        "served",
        samples::iris().csv,
        &["--formula", "species ~ log(petal_length) + petal_width"],
    )
    .unwrap();
    let new = path("new.csv");
    std::fs::write(&new, "note;petal_width;petal_length\n=1+1;0,2;1,4\nb;;6,5\n").unwrap();
    report("served", &["--predict", &new]).unwrap();
    let predictions = Table::read(path("served") + "/predictions.csv").unwrap();
    assert_eq!(predictions.labels("predicted species").unwrap()[0], "setosa");
    assert!(predictions.numbers("probability of setosa").unwrap()[1] < 0.05);
    assert_says(&report("unfitted", &["--predict", &new]).unwrap_err(), &["with a target first"]);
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

    let report = report("main", &[]).unwrap();
    assert_says(&report, &["beats the baseline of 0.627", "towards malignant"]);
    for expected in include_str!("../reference/main_job.txt").lines() {
        let words = Vec::from_iter(report.split_whitespace()).join(" ");
        assert!(words.contains(expected), "no {expected:?} in\n{report}");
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
    let message =
        report_on("gap", &gap, &["--target", "species", "--missing", "refuse"]).unwrap_err();
    assert!(message.contains("152") && message.contains("sepal_width"), "{message}");
    assert!(message.contains("--missing drop") && message.contains("--missing fill"), "{message}");
    let dropped = report_on("gap", &gap, &["--target", "species", "--missing", "drop"]).unwrap();
    assert_eq!(
        dropped.split_once("== Predicting").unwrap().1,
        expected.split_once("== Predicting").unwrap().1
    );
}

/// A table of `n` rows, each made from its number and four normal draws.
fn drawn(header: &str, n: usize, row: impl Fn(usize, &[f64]) -> String) -> String {
    let noise = normal(3, 4 * n);
    let rows = noise.chunks(4).enumerate().map(|(at, z)| row(at, z) + "\n");
    format!("{header}\n{}", String::from_iter(rows))
}

#[test]
fn it_finds_cuts_copies_and_times_to_an_event() {
    let text = drawn("weight,corrected,died,futime,age", 150, |row, z| {
        let weight = 2_000 + 10 * (row * 7 % 150);
        let corrected = if row % 20 == 0 { 2_600 } else { weight };
        format!("{weight},{corrected},{},{},{}", weight < 2_500, z[0].exp(), z[1])
    });
    let cut = report_on("cut", &text, &["--target", "died"]).unwrap();
    assert_says(&cut, &["weight: alone tells", "futime: looks like the time"]);
    let copy = report_on("copy", &text, &["--target", "weight"]).unwrap();
    assert_says(&copy, &["corrected: equals the target"]);
}

#[test]
fn a_column_of_very_many_labels_is_left_out() {
    let text = drawn("delay,wind,aircraft", 3_000, |row, z| {
        format!("{},{},N{}", z[0] + z[1], z[1], row % 600)
    });
    let report = report_on("aircraft", &text, &["--target", "delay"]).unwrap();
    assert_says(&report, &["aircraft: has 600 different labels, too many"]);
}

#[test]
fn rows_that_belong_together_stay_in_one_fold() {
    // Each chick has its own weight, and marks that give it away but say nothing of another's.
    let chicks = normal(4, 30 * 21);
    let marks = Vec::from_iter((0..20).map(|mark| format!("mark{mark}"))).join(",");
    let text = drawn(&format!("chick,weight,{marks}"), 300, |row, z| {
        let own =
            chicks[row / 10 * 21..][..21].iter().map(|value| (value + z[0] / 50.0).to_string());
        format!("{},{}", row / 10 + 1, Vec::from_iter(own).join(","))
    });
    let grouped = report_on("chicks", &text, &["--target", "weight"]).unwrap();
    assert_says(
        &grouped,
        &["30 groups by chick", "no better than the mean", "clustered by chick (30)"],
    );

    let text = drawn("year,price,yield", 81, |row, z| format!("{},{},{}", 1900 + row, z[0], z[1]));
    let series = report_on("series", &text, &["--target", "price"]).unwrap();
    assert_says(&series, &["a series in year", "Newey-West"]);
}

#[test]
fn frequencies_are_cases_and_separated_classes_get_tests() {
    let text = "dose,cured,Freq\nlow,no,30\nlow,yes,10\nhigh,no,0\nhigh,yes,20\n";
    let report = report_on("frequencies", text, &["--target", "cured"]).unwrap();
    // Firth's estimate adds a half to each cell: ln(10.5/30.5) − ln(20.5/0.5).
    assert_says(&report, &["gives 60 cases", "Firth", "-4.7799"]);
}

#[test]
fn it_asks_about_codes_gaps_and_skew_and_sees_no_clusters_in_even_columns() {
    let text = drawn("y,arm,glucose,assets", 200, |row, z| {
        let glucose = if row % 40 == 0 { 0.0 } else { 120.0 + 20.0 * z[1] };
        format!("{},{},{glucose},{}", z[0], 1 + row % 3, (2.0 * z[2]).exp())
    });
    let report = report_on("doubts", &text, &["--target", "y"]).unwrap();
    assert_says(
        &report,
        &["--categorical: arm.", "cells: glucose.", "better: assets.", "few values of arm"],
    );
    let even = drawn("day,age", 600, |row, _| format!("{},{}", row % 30, 20 + row * 37 % 61));
    assert_says(&report_on("even", &even, &[]).unwrap(), &["no better than noise"]);
}

#[test]
fn skew_makes_no_clusters_but_geysers_do_and_a_slip_is_named() {
    let skewed = drawn("a,b,c", 500, |_, z| {
        format!("{},{},{}", (0.8 * z[0]).exp(), (0.8 * z[1]).exp(), (0.8 * z[2]).exp())
    });
    assert_says(&report_on("skewed", &skewed, &[]).unwrap(), &["no better than noise"]);
    let geyser = report_on("geyser", samples::old_faithful().csv, &[]).unwrap();
    assert_says(&geyser, &["k = 2", "they are stable"]);

    let text = drawn("weight,height,share", 60, |row, z| {
        let height = if row == 10 { 57.0 } else { 170.0 + 9.0 * z[0] };
        let share = if row % 5 < 3 { 5.0 } else { 95.0 } + z[2];
        format!("{},{height},{share}", 70.0 + 8.0 * z[0] + z[1])
    });
    let report = report_on("slipped", &text, &["--target", "weight"]).unwrap();
    assert_says(&report, &["above 1: line 12."]);
    assert!(!report.contains("so skewed"), "{report}");
}
