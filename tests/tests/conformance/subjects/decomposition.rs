use statlearn::decomposition::*;
use statlearn::linear_models::Logistic;

use super::{by_class, by_rows};
use crate::subject::{Check, Outcome, Subject, Target};

pub fn all() -> Vec<Subject> {
    vec![
        Subject::new("Standardize", Target::None, |input| {
            Outcome::applying(Standardize::new().fit_with(input.data.without_y())?, |model, x| {
                by_rows(model.transform(x), 1.0)
            })
        })
        .dense_only()
        .single_pass(),
        Subject::new("Standardize without centring", Target::None, |input| {
            let model = Standardize::new().center(false).fit_with(input.data.without_y())?;
            Outcome::applying(model, |model, x| by_rows(model.transform(x), 1.0))
        })
        .single_pass()
        .exempt(&[Check::Shift], "it keeps the origin"),
        Subject::new("Pca", Target::None, |input| {
            let unit = input.unit;
            Outcome::applying(Pca::new(2).fit_with(input.data.without_y())?, move |model, x| {
                by_rows(model.transform(x), unit)
            })
        })
        .with_common_unit(),
        Subject::new("standardised whitened Pca", Target::None, |input| {
            let model = Pca::keeping_variance(0.95)
                .standardize(true)
                .whiten(true)
                .fit_with(input.data.without_y())?;
            Outcome::applying(model, |model, x| by_rows(model.transform(x), 1.0))
        }),
        Subject::new("TruncatedSvd", Target::None, |input| {
            let unit = input.unit;
            Outcome::applying(
                TruncatedSvd::new(2).fit_with(input.data.without_y())?,
                move |model, x| by_rows(model.transform(x), unit),
            )
        })
        .with_common_unit()
        .exempt(&[Check::Shift], "it keeps the origin"),
        Subject::new("KernelPca", Target::None, |input| {
            let (data, kernel) = (
                input.data.without_y(),
                statlearn::kernels_svm::Kernel::rbf().gamma(0.1 / input.unit.powi(2)),
            );
            statlearn::Accepts::any_layout("KernelPca").unsupervised(&data)?;
            let rows = data.x().to_dense()?;
            let model =
                KernelPca::new(2).fit_with(data.with_x((&kernel.gram(data.x())?).into()))?;
            Outcome::applying(model, move |model, x| {
                statlearn::Accepts::any_layout("KernelPca").prediction(x, rows.n_columns())?;
                by_rows(model.transform(&kernel.gram_between(x, &rows)?), 1.0)
            })
        })
        .within(1e-7)
        .with_common_unit()
        .quadratic(),
        Subject::new("Pipeline", Target::Classes(2), |input| {
            let (pipeline, renamed) = (
                Pipeline::new(Standardize::new(), Pca::new(2)).then(Logistic::new().l2(1.0)),
                input.renamed,
            );
            Outcome::applying(input.labelled(|data| pipeline.fit_with(data))?, move |model, x| {
                by_class(model.probabilities(x), renamed)
            })
        })
        .within(1e-8)
        .dense_only(),
    ]
}
