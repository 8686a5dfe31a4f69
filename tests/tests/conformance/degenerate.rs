//! Degenerate data give finite figures or an error: never a panic, a hang or a NaN.

use statlearn::faer::Mat;
use statlearn::{Axis, Compressed, Data, ErrorKind};

use crate::cases::Case;
use crate::subject::{Check, Target};
use crate::{for_each_subject, refused, require};

fn awkward_cases(target: Target) -> Vec<(&'static str, Case)> {
    let small = || Case::small(target);
    let with_x = |entry: &dyn Fn(&Mat<f64>, usize, usize) -> f64| {
        let case = small();
        Case { x: Mat::from_fn(90, 4, |i, j| entry(&case.x, i, j)), ..case }
    };
    let scaled_y = |unit: f64| Case { y: small().y.iter().map(|y| y * unit).collect(), ..small() };
    vec![
        ("one row", Case::new(target, 1, 4)),
        ("two rows", Case::new(target, 2, 4)),
        ("three rows", Case::new(target, 3, 3)),
        ("one column", Case::new(target, 90, 1)),
        ("one row of one column", Case::new(target, 1, 1)),
        ("more columns than rows", Case::new(target, 9, 30)),
        ("one class or value", Case { y: vec![1.0; 90], ..small() }),
        ("targets of 0", scaled_y(0.0)),
        ("huge targets", scaled_y(1e300)),
        ("large targets", scaled_y(1e150)),
        ("tiny targets", scaled_y(1e-300)),
        ("a constant column", with_x(&|x, i, j| if j == 1 { 1.0 } else { x[(i, j)] })),
        ("a duplicated column", with_x(&|x, i, j| x[(i, j.max(1))])),
        ("equal rows", with_x(&|x, _, j| x[(0, j)])),
        ("two distinct rows", with_x(&|x, i, j| x[(i % 2, j)])),
        ("only zeros", with_x(&|_, _, _| 0.0)),
        ("the largest numbers", with_x(&|x, i, j| f64::MAX.copysign(x[(i, j)] - 0.1))),
        ("the smallest numbers", with_x(&|x, i, j| 5e-324 * (8.0 * x[(i, j)]).round())),
        ("one huge entry", with_x(&|x, i, j| if (i, j) == (5, 0) { 1e150 } else { x[(i, j)] })),
        ("a constant near the limit", with_x(&|x, i, j| if j == 0 { 1e308 } else { x[(i, j)] })),
    ]
}

#[test]
fn awkward_data_give_finite_figures_or_an_error() {
    for_each_subject(Check::Always, |subject| {
        for (name, case) in awkward_cases(subject.target) {
            println!("{} on {name}", subject.name);
            let sparse = Compressed::new(&case.x, Axis::Rows)?;
            for x in [(&case.x).into(), (&sparse).into()] {
                let figures = case.figures_of(subject, case.data().with_x(x)).unwrap_or_default();
                require(figures.iter().all(|figure| figure.is_finite()), || {
                    format!("{name} gave {figures:?}")
                })?;
            }
        }
        Ok(())
    });
}

#[test]
fn awkward_weights_give_finite_figures_or_an_error() {
    let one_row: Vec<f64> = (0..90).map(|row| f64::from(row == 4)).collect();
    let lopsided: Vec<f64> = (0..90).map(|row| if row % 2 == 0 { 1e-30 } else { 1e30 }).collect();
    for_each_subject(Check::Always, |subject| {
        let case = Case::small(subject.target);
        for weights in [&[1.0 / 90.0; 90][..], &[1e-300; 90], &[1e300; 90], &one_row, &lopsided] {
            println!("{} with weights from {:e}", subject.name, weights[0]);
            let figures =
                case.figures_of(subject, case.data().weights(weights)).unwrap_or_default();
            require(figures.iter().all(|figure| figure.is_finite()), || {
                format!("weights from {:e} gave {figures:?}", weights[0])
            })?;
        }
        Ok(())
    });
}

#[test]
fn empty_mismatched_and_non_finite_data_are_errors_that_name_the_cause() {
    for_each_subject(Check::Always, |subject| {
        let mut case = Case::small(subject.target);
        refused(
            "no rows",
            subject.fit(Data::new(case.x.subrows(0, 0), &[])),
            ErrorKind::Shape,
            "",
        )?;
        if subject.reads_matrix {
            refused(
                "no columns",
                subject.fit(case.data().with_x(case.x.subcols(0, 0).into())),
                ErrorKind::Shape,
                "no columns",
            )?;
        }
        if !matches!(subject.target, Target::None | Target::Bits) {
            refused(
                "a short y",
                subject.fit(case.data().with_y(&case.y[1..])),
                ErrorKind::Shape,
                "89",
            )?;
            let mut y = case.y.clone();
            y[17] = f64::NAN;
            refused(
                "NaN in y",
                subject.fit(case.data().with_y(&y)),
                ErrorKind::InvalidData,
                "[17]",
            )?;
        }
        for bad in
            [f64::NAN, f64::INFINITY].into_iter().take(if subject.reads_matrix { 2 } else { 1 })
        {
            case.x[(53, 0)] = bad;
            refused(
                "a value that is not finite",
                subject.fit(case.data()),
                ErrorKind::InvalidData,
                "53",
            )?;
        }
        Ok(())
    });
}
