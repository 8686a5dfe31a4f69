use statlearn::kernels_svm::*;

use super::{by_class, by_rows};
use crate::subject::{Check, Input, Outcome, Subject, Target};

/// Decision values, with the sign that they have before any renaming.
fn signed(values: Result<Vec<f64>>, renamed: bool) -> Result<Vec<f64>> {
    Ok(super::over(values?, if renamed { -1.0 } else { 1.0 }))
}

fn machine(
    name: &str,
    target: Target,
    run: impl Fn(Input<'_>) -> Result<Outcome> + Send + Sync + 'static,
) -> Subject {
    Subject::new(name, target, run).within(1e-5).with_common_unit().quadratic()
}

fn svc(name: &str, estimator: fn(f64) -> Svc) -> Subject {
    machine(name, Target::Classes(2), move |input| {
        let (model, renamed) = (
            input.labelled(|data| estimator(input.unit).tolerance(1e-8).fit_with(data))?,
            input.renamed,
        );
        Outcome::applying(model, move |model, x| {
            signed(by_class(model.decision_values(x), renamed), renamed)
        })
    })
}

fn linear(name: &str, loss: Loss) -> Subject {
    Subject::new(name, Target::Classes(2), move |input| {
        let (estimator, renamed) =
            (LinearSvc::new().loss(loss).c(input.unit.powi(-2)).tolerance(1e-9), input.renamed);
        Outcome::applying(input.labelled(|data| estimator.fit_with(data))?, move |model, x| {
            signed(by_class(model.decision_values(x), renamed), renamed)
        })
    })
    .within(1e-4)
    .with_common_unit()
}

const ORIGIN: &str = "its inner products are taken about the origin";

pub fn all() -> Vec<Subject> {
    vec![
        svc("Svc", |_| Svc::new().balanced(true)),
        svc("Laplacian Svc", |_| Svc::new().kernel(Kernel::laplacian())),
        svc("linear Svc", |unit| Svc::new().kernel(Kernel::linear()).c(unit.powi(-2))),
        svc("polynomial Svc", |_| Svc::new().kernel(Kernel::polynomial(2)))
            .exempt(&[Check::Shift], ORIGIN),
        machine("three-class Svc", Target::Classes(3), |input| {
            let (model, renamed) =
                (input.labelled(|data| Svc::new().tolerance(1e-8).fit_with(data))?, input.renamed);
            Outcome::applying(model, move |model, x| {
                signed(by_class(model.decision_values(x), renamed), renamed)
            })
        }),
        machine("CalibratedSvc", Target::Classes(3), |input| {
            let (model, renamed) = (
                input.labelled(|data| Svc::new().tolerance(1e-8).calibrated().fit_with(data))?,
                input.renamed,
            );
            Outcome::applying(model, move |model, x| by_class(model.probabilities(x), renamed))
        })
        .exempt(
            &[Check::RowOrder, Check::WeightsAsCopies, Check::LabelNames],
            "its folds are drawn class by class, over the rows as they are given",
        ),
        machine("Svr", Target::Real, |input| {
            Outcome::applying(Svr::new().tolerance(1e-8).fit_with(input.data)?, |model, x| {
                model.predict(x)
            })
        }),
        machine("OneClassSvm", Target::None, |input| {
            Outcome::applying(
                OneClassSvm::new().tolerance(1e-8).fit_with(input.data.without_y())?,
                |model, x| by_class(model.decision_values(x), false),
            )
        }),
        Subject::new("Nystrom", Target::None, |input| {
            let map = Nystrom::new(12).fit_with(input.data.without_y())?;
            Outcome::applying(map, |map, x| by_rows(map.transform(x), 1.0))
        })
        .with_common_unit()
        .exempt(
            &[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows],
            "its landmarks are drawn from the rows as they are given",
        ),
        linear("LinearSvc", Loss::Hinge),
        linear("squared LinearSvc", Loss::SquaredHinge),
        Subject::new("PolynomialFeatures", Target::None, |input| {
            Outcome::applying(
                PolynomialFeatures::new(2).fit_with(input.data.without_y())?,
                |model, x| by_rows(model.transform(x), 1.0),
            )
        })
        .with_common_unit()
        .single_pass()
        .exempt(&[Check::Shift], ORIGIN),
        Subject::new("plain PolynomialFeatures", Target::None, |input| {
            Outcome::applying(
                PolynomialFeatures::plain(2).fit_with(input.data.without_y())?,
                |model, x| by_rows(model.transform(x), 1.0),
            )
        })
        .single_pass()
        .exempt(
            &[Check::Shift, Check::Units, Check::UnitsByColumn],
            "its monomials are those of the columns as they are",
        ),
    ]
}
