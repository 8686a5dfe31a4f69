use statlearn::evaluation::Calibrated;
use statlearn::linear_models::{BestSubsets, Logistic, SubsetSearch};
use statlearn::{
    Fit, ForColumns, Log1p, MinMaxScale, Normalize, RobustScale, Standardize, Transform,
};

use super::{by_class, by_rows};
use crate::subject::{Check, Outcome, SHARED_FOLDS, Saveable, Subject, Target};

fn transformer<E>(name: &str, target: Target, step: E) -> Subject
where
    E: Fit<(), Model: Transform + Saveable> + Send + Sync + 'static,
{
    Subject::new(name, target, move |input| {
        Outcome::applying(step.fit_with(input.data.without_y())?, |model, x| {
            by_rows(model.transform(x), 1.0)
        })
    })
    .single_pass()
}

pub fn all() -> Vec<Subject> {
    vec![
        transformer("RobustScale", Target::None, RobustScale::new()).dense_only(),
        transformer("MinMaxScale", Target::None, MinMaxScale::new()).dense_only(),
        transformer("Normalize", Target::None, Normalize::new())
            .with_common_unit()
            .exempt(&[Check::Shift], "it keeps the origin"),
        transformer("Log1p", Target::Bits, Log1p::new()).exempt(
            &[Check::Shift, Check::Units, Check::UnitsByColumn],
            "1 + x fixes the origin and the unit",
        ),
        Subject::new("ForColumns", Target::None, |input| {
            let step =
                ForColumns::new([input.data.x().column_names().label(0)], Standardize::new());
            Outcome::applying(step.fit_with(input.data.without_y())?, |model, x| {
                by_rows(model.transform(x), 1.0)
            })
        })
        .single_pass()
        .exempt(
            &[Check::Shift, Check::Units, Check::UnitsByColumn],
            "it leaves the other columns as they are",
        ),
        Subject::new("BestSubsets", Target::Real, |input| {
            let subsets = BestSubsets::new().search(SubsetSearch::Forward).fit_with(input.data)?;
            Outcome::applying(subsets, |model, x| model.predict(x))
        }),
        Subject::new("Calibrated", Target::Classes(3), |input| {
            let renamed = input.renamed;
            let calibrated = Calibrated::new(Logistic::new().l2(input.unit.powi(2)));
            Outcome::applying(input.labelled(|data| calibrated.fit_with(data))?, move |model, x| {
                by_class(model.probabilities(x), renamed)
            })
        })
        .within(1e-6)
        .with_common_unit()
        .exempt(
            &[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows],
            "its folds are drawn over the rows as they are given",
        )
        .exempt(&[Check::SmallOnOneThread], SHARED_FOLDS),
    ]
}
