//! Degenerate data give finite figures or, only where listed, an error: never a panic, a hang or a NaN.

use statlearn::faer::Mat;
use statlearn::{Axis, Compressed, Data, ErrorKind, Result};

use crate::cases::Case;
use crate::subject::{Check, Subject, Target};
use crate::{Verdict, for_each_subject, refused, require};

/// Why a subject may have no answer. One that has none of a case's excuses must succeed.
#[derive(Clone, Copy)]
enum Excuse {
    /// Squares of the values overflow or underflow, which is a stated limit for every subject.
    OutOfRange,
    /// It needs more distinct rows, for its clusters, components, folds or degrees of freedom.
    NeedsRows,
    /// It needs several columns, for its components or its angles between rows.
    NeedsColumns,
    /// It needs columns of full rank.
    NeedsRank,
    /// It needs y to vary, or to be inside its range.
    NeedsVariedY,
    /// It has no penalty, and the rows can be separated.
    Separable,
    /// It is a metric, of which some figure is 0/0.
    Undefined,
}

impl Excuse {
    fn covers(self, subject: &Subject) -> bool {
        let is_any = |words: &[&str]| words.iter().any(|words| subject.name.contains(words));
        match self {
            Self::OutOfRange => true,
            Self::NeedsRows => {
                is_any(&["KMeans", "Mixture", "Pca", "Svd", "Pipeline", "Cv", "cross_validate"])
                    || is_any(&["KMedoids", "Hdbscan", "Nmf", "Pls", "ClassicalScaling"])
                    || is_any(&["inference", "RidgePath", "BayesianRidge", "RobustScale"])
                    || is_any(&["Stepwise", "Discriminant"])
            }
            Self::NeedsColumns => {
                is_any(&["Pca", "Svd", "Pipeline", "correlation", "cosine", "Bernoulli"])
                    || is_any(&["Nmf", "Pls", "SphericalKMeans"])
            }
            Self::NeedsRank => is_any(&["Moments", "Stepwise", "Discriminant"]),
            Self::NeedsVariedY => {
                matches!(subject.target, Target::Classes(_) | Target::Count | Target::Positive)
                    || subject.name == "Stepwise"
            }
            Self::Separable => {
                is_any(&[
                    "Poisson Glm",
                    "binomial Glm",
                    "Tweedie",
                    "Ordinal",
                    "probit",
                    "multinomial",
                    "logistic",
                ]) || subject.name == "Logistic"
            }
            Self::Undefined => is_any(&["metrics", "Binormal", "of cluster", "silhouette"]),
        }
    }
}

fn degenerate_cases(target: Target) -> Vec<(&'static str, Case, &'static [Excuse])> {
    use Excuse::*;
    let small = || Case::small(target);
    let with_x = |entry: &dyn Fn(&Mat<f64>, usize, usize) -> f64| {
        let case = small();
        Case { x: Mat::from_fn(90, 4, |i, j| entry(&case.x, i, j)), ..case }
    };
    let scaled_y = |unit: f64| Case { y: small().y.iter().map(|y| y * unit).collect(), ..small() };
    let few_rows = &[NeedsRows, NeedsRank, NeedsVariedY, Undefined];
    vec![
        ("one row", Case::new(target, 1, 4), few_rows),
        ("two rows", Case::new(target, 2, 4), few_rows),
        ("three rows", Case::new(target, 3, 3), &[NeedsRows, NeedsRank, Separable, Undefined]),
        ("one column", Case::new(target, 90, 1), &[NeedsColumns, Undefined]),
        (
            "one row of one column",
            Case::new(target, 1, 1),
            &[NeedsRows, NeedsColumns, NeedsVariedY, Undefined],
        ),
        ("more columns than rows", Case::new(target, 9, 30), &[NeedsRank, Separable]),
        ("one class or value", Case { y: vec![1.0; 90], ..small() }, &[NeedsVariedY, Undefined]),
        ("targets of 0", scaled_y(0.0), &[NeedsVariedY, Undefined]),
        ("a constant column", with_x(&|x, i, j| if j == 1 { 1.0 } else { x[(i, j)] }), &[]),
        ("a duplicated column", with_x(&|x, i, j| x[(i, j.max(1))]), &[NeedsRank]),
        ("equal rows", with_x(&|x, _, j| x[(0, j)]), &[NeedsRows, Undefined]),
        ("two distinct rows", with_x(&|x, i, j| x[(i % 2, j)]), &[NeedsRows, NeedsRank]),
        ("only zeros", with_x(&|_, _, _| 0.0), &[NeedsRows, NeedsColumns, Undefined]),
        ("huge targets", scaled_y(1e300), &[OutOfRange]),
        ("large targets", scaled_y(1e150), &[OutOfRange]),
        ("tiny targets", scaled_y(1e-300), &[OutOfRange]),
        (
            "the largest numbers",
            with_x(&|x, i, j| f64::MAX.copysign(x[(i, j)] - 0.1)),
            &[OutOfRange],
        ),
        (
            "the smallest numbers",
            with_x(&|x, i, j| 5e-324 * (8.0 * x[(i, j)]).round()),
            &[OutOfRange],
        ),
        (
            "one huge entry",
            with_x(&|x, i, j| if (i, j) == (5, 0) { 1e150 } else { x[(i, j)] }),
            &[OutOfRange],
        ),
        (
            "a constant near the limit",
            with_x(&|x, i, j| if j == 0 { 1e308 } else { x[(i, j)] }),
            &[OutOfRange],
        ),
    ]
}

/// Requires finite figures, or an error that is excused. Only values out of range excuse a solver's
/// failing to converge.
fn finite_or_excused(
    what: &str,
    subject: &Subject,
    outcome: Result<Vec<f64>>,
    excuses: &[Excuse],
) -> Verdict {
    let holds = match &outcome {
        Ok(figures) => figures.iter().all(|figure| figure.is_finite()),
        Err(error) if error.kind() == ErrorKind::NotConverged => {
            matches!(excuses, [Excuse::OutOfRange])
        }
        Err(_) => excuses.iter().any(|excuse| excuse.covers(subject)),
    };
    require(holds, || format!("{what} gave {outcome:?}"))
}

#[test]
fn degenerate_data_give_finite_figures_unless_excused() {
    for_each_subject(Check::Always, |subject| {
        for (name, case, excuses) in degenerate_cases(subject.target) {
            // With more terms than rows, a least-squares table has no degrees of freedom.
            let has_no_table =
                case.x.ncols() > case.x.nrows() && subject.name.ends_with("inference");
            let excuses = if has_no_table { &[Excuse::NeedsRows] } else { excuses };
            finite_or_excused(name, subject, case.figures(subject), excuses)?;
            if subject.takes_sparse {
                let sparse = Compressed::new(&case.x, Axis::Rows)?;
                let outcome = case.figures_of(subject, case.data().with_x((&sparse).into()));
                finite_or_excused(&format!("{name}, sparse,"), subject, outcome, excuses)?;
            }
        }
        Ok(())
    });
}

#[test]
fn degenerate_weights_give_finite_figures_unless_excused() {
    use Excuse::*;
    let one_row: Vec<f64> = (0..90).map(|row| f64::from(row == 4)).collect();
    let lopsided: Vec<f64> = (0..90).map(|row| if row % 2 == 0 { 1e-30 } else { 1e30 }).collect();
    let cases: [(&str, &[f64], &[Excuse]); 5] = [
        ("weights that sum to 1", &[1.0 / 90.0; 90], &[NeedsRows, Undefined]),
        ("one weighted row", &one_row, &[NeedsRows, NeedsVariedY, Undefined]),
        ("weights over 60 decades", &lopsided, &[OutOfRange]),
        ("tiny weights", &[1e-300; 90], &[OutOfRange]),
        ("huge weights", &[1e300; 90], &[OutOfRange]),
    ];
    for_each_subject(Check::Always, |subject| {
        let case = Case::small(subject.target);
        for (name, weights, excuses) in cases.iter().filter(|_| !subject.is_hierarchy()) {
            let outcome = case.figures_of(subject, case.data().weights(weights));
            finite_or_excused(name, subject, outcome, excuses)?;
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
        if !subject.needs_columns {
            let x = case.x.subcols(0, 0).into();
            subject.fit(case.data().with_x(x))?.figures(x)?;
        } else if subject.reads_matrix {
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
