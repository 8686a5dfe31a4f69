//! Gower's distance against its definition and R's `daisy`.

use statlearn_data::*;
use statlearn_tests::{assert_all_close, assert_error, numbers, shapes_and_parts};

#[test]
fn missing_values_weights_and_each_scale_match_daisy() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let first =
        |text: &str, n: usize| TableReader::new().parse(text)?.select_rows(&Vec::from_iter(0..n));
    let hitters = first(include_str!("../../reference/islr/Hitters.csv"), 120)?;
    assert_all_close(
        &Gower::new().distances(&hitters)?.condensed()[..250],
        &numbers(&r["gower"]["hitters"]),
        1e-14,
    );

    let seats = first(include_str!("../../reference/islr/Carseats.csv"), 12)?;
    let in_us: Vec<f64> = seats.labels("US")?.iter().map(|it| f64::from(it == "Yes")).collect();
    let mut in_us = in_us.into_iter();
    let seats = seats
        .select(&["Price", "ShelveLoc", "Education"])?
        .with_levels("ShelveLoc", &["Bad", "Medium", "Good"])?
        .derive("US", |_| Ok(in_us.next().unwrap()))?;
    let gower = Gower::new().ordinal("ShelveLoc").categorical("Education").asymmetric("US");
    let distances = gower.weight("Price", 3.0).weight("Education", 0.5).distances(&seats)?;
    assert_all_close(distances.condensed(), &numbers(&r["gower"]["seats"]), 1e-14);
    Ok(())
}

#[test]
fn dates_constants_and_long_tables_follow_the_definition() -> Result<()> {
    let line = |row: usize| format!("2024-01-{:02},7,{}\n", 1 + row % 21, row.is_multiple_of(2));
    let text = format!("day,constant,even\n{}", String::from_iter((0..700).map(line)));
    let distances = Gower::new().distances(&TableReader::new().parse(&text)?)?;
    let expected = |row: usize| ((row % 21) as f64 / 20.0 + (row % 2) as f64) / 3.0;
    assert_all_close(distances.after(0), &Vec::from_iter((1..700).map(expected)), 1e-15);
    Ok(())
}

#[test]
fn what_has_no_distance_is_named() -> Result<()> {
    let table = TableReader::new().parse("age,town\n20,Bern\n30,NA\nNA,Chur\n")?;
    assert_error(Gower::new().distances(&table), &["rows 1 and 2"]);
    assert_error(Gower::new().weight("aeg", 2.0).distances(&table), &["aeg"]);
    assert_error(Gower::new().asymmetric("age").distances(&table), &["age", "0 and 1"]);
    Ok(())
}
