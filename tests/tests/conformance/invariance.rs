//! Results survive the changes that the mathematics says they should.

use crate::cases::Case;
use crate::subject::{Check, Input, Subject};
use crate::{Verdict, agree, for_each_subject};

/// Compares the small case with its disguise, allowing the `rounding` that the disguise brings.
fn check(
    subject: &Subject,
    disguise: impl Fn(usize, f64) -> f64,
    (unit, renamed): (f64, bool),
    rounding: f64,
) -> Verdict {
    let case = Case::small(subject.target);
    let other = case.map(disguise);
    let figures = (subject.run)(Input { data: other.data(), unit, renamed })?
        .figures((&other.probe).into())?;
    agree(
        format_args!("with unit {unit:e}"),
        &figures,
        &case.figures(subject)?,
        subject.tolerance.max(rounding),
    )
}

#[test]
fn the_order_of_the_rows_does_not_matter() {
    for_each_subject(Check::RowOrder, |subject| {
        let (case, rows): (_, Vec<usize>) =
            (Case::small(subject.target), (0..90).map(|row| (37 * row + 11) % 90).collect());
        agree(
            "shuffled",
            &case.figures_of(subject, case.data().select(&rows)?.view())?,
            &case.figures(subject)?,
            subject.tolerance,
        )
    });
}

#[test]
fn the_names_of_the_classes_do_not_matter() {
    for_each_subject(Check::LabelNames, |subject| {
        check(subject, |_, value| value, (1.0, true), 0.0)
    });
}

#[test]
fn a_shift_by_a_billion_does_not_matter() {
    // Numbers near 1e9, such as a mean or an intercept, are held only to 1e-7.
    for_each_subject(Check::Shift, |subject| {
        check(subject, |_, value| value + 1e9, (1.0, false), 1e-5)
    });
}

#[test]
fn a_common_unit_does_not_matter() {
    for_each_subject(Check::Units, |subject| {
        [1e-12, 1e12]
            .into_iter()
            .try_for_each(|unit| check(subject, |_, value| value * unit, (unit, false), 0.0))
    });
}

#[test]
fn the_unit_of_each_column_does_not_matter() {
    // The units' product is 1, so densities keep their values.
    let units = [1e12, 1e-12, 1e-3, 1e3];
    for_each_subject(Check::UnitsByColumn, |subject| {
        check(subject, |j, value| value * units[j], (1.0, false), 0.0)
    });
}

#[test]
fn units_near_the_limits_give_the_same_answer_or_an_error() {
    for_each_subject(Check::Units, |subject| {
        [1e-305, 1e-165, 1e-140, 1e-70, 1e70, 1e140, 1e165, 1e305].into_iter().try_for_each(
            |unit| {
                let verdict = check(subject, |_, value| value * unit, (unit, false), 0.0);
                verdict.or_else(|why| if why.is::<statlearn::Error>() { Ok(()) } else { Err(why) })
            },
        )
    });
}
