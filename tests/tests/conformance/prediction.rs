//! What a model does with new rows.

use statlearn::ErrorKind;

use crate::cases::Case;
use crate::subject::{Check, Model, Outcome, Subject};
use crate::{Verdict, agree, for_each_subject, refused, require};

/// Runs a test on the model of every subject that has one.
#[track_caller]
pub fn for_each_model(test: impl Fn(&Subject, &dyn Model, Case) -> Verdict) {
    for_each_subject(Check::Always, |subject| {
        let case = Case::small(subject.target);
        match subject.fit(case.data())? {
            Outcome::Model(model) => test(subject, &*model, case),
            Outcome::Figures(_) => Ok(()),
        }
    });
}

#[test]
fn one_row_at_a_time_equals_the_batch() {
    for_each_model(|_, model, case| {
        let rows = (0..90)
            .map(|row| model.apply(case.x.subrows(row, 1).into()))
            .collect::<Result<Vec<_>, _>>()?;
        agree("one row", &rows.concat(), &model.apply((&case.x).into())?, 1e-12)?;
        require(model.apply(case.x.subrows(0, 0).into())?.is_empty(), || {
            "no rows gave figures".into()
        })
    });
}

#[test]
fn bad_rows_are_errors_that_name_the_cause() {
    for_each_model(|_, model, mut case| {
        if !model.takes_rows() {
            return Ok(());
        }
        refused(
            "a missing column",
            model.apply(case.probe.subcols(0, 3).into()),
            ErrorKind::Shape,
            "3 columns",
        )?;
        for bad in [f64::NAN, f64::NEG_INFINITY] {
            case.probe[(5, 2)] = bad;
            refused(
                "a value that is not finite",
                model.apply((&case.probe).into()),
                ErrorKind::InvalidData,
                "row 5, column 2",
            )?;
        }
        Ok(())
    });
}

#[test]
fn far_rows_give_finite_figures_or_an_error() {
    for_each_model(|_, model, case| {
        [1e5, 1e150, 1e200, 1e307].into_iter().try_for_each(|unit| {
            let figures =
                model.apply((&case.map(|_, value| value * unit).probe).into()).unwrap_or_default();
            require(figures.iter().all(|figure| figure.is_finite()), || {
                format!("rows at {unit:e} gave {figures:?}")
            })
        })
    });
}
