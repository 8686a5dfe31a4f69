use statlearn::decomposition::*;
use statlearn::linear_models::Logistic;
use statlearn::{Axis, Compressed};

use super::{by_class, by_rows};
use crate::subject::{Check, Outcome, Subject, Target};

/// The absolute values, dense or sparse as they were.
fn sizes(x: Features<'_>) -> Result<OwnedFeatures> {
    let sizes = if x.is_sparse() {
        let mut rows = Compressed::new(x, Axis::Rows)?;
        rows.map_stored(|_, _, value| value.abs());
        rows.into()
    } else if x.n_rows() == 0 || x.n_columns() == 0 {
        x.to_dense()?
    } else {
        let mut values = vec![0.0; x.n_rows() * x.n_columns()];
        x.for_each_stored(|row, column, value| values[row * x.n_columns() + column] = value.abs());
        OwnedFeatures::row_major(values, x.n_columns())?
    };
    Ok(sizes.with_names(x.column_names().clone()))
}

fn nmf(name: &str, loss: NmfLoss) -> Subject {
    Subject::new(name, Target::None, move |input| {
        let unit = input.unit;
        let x = sizes(input.data.x())?;
        let nmf = Nmf::new(2).loss(loss).max_iterations(12);
        Outcome::applying(
            nmf.fit_with(input.data.without_y().with_x(x.view()))?,
            move |model, x| by_rows(model.transform(&sizes(x)?), unit),
        )
    })
    .within(1e-8)
    .with_common_unit()
    .exempt(&[Check::Shift], "its parts add up from 0")
}

fn pls(name: &str, estimator: Pls) -> Subject {
    Subject::new(name, Target::Real, move |input| {
        Outcome::applying(estimator.fit_with(input.data)?, |model, x| model.predict(x))
    })
}

pub fn all() -> Vec<Subject> {
    vec![
        nmf("Nmf", NmfLoss::Squared),
        nmf("Kullback-Leibler Nmf", NmfLoss::KullbackLeibler),
        pls("Pls", Pls::new(2)).with_common_unit(),
        pls("standardised Pls", Pls::new(2).standardize(true)),
        pls("PlsCv", Pls::new(3).cross_validate(3)).with_common_unit().exempt(
            &[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows],
            "its folds are drawn over the rows as they are given",
        ),
        Subject::new("ClassicalScaling", Target::None, |input| {
            let unit = input.unit;
            let scaling = ClassicalScaling::new(2).metric(Metric::Manhattan);
            Outcome::summarising(scaling.fit_with(input.data.without_y())?, move |model| {
                let coordinates = model.coordinates().to_mat().unwrap();
                coordinates.col_iter().map(|axis| axis.norm_max() / unit).collect()
            })
        })
        .dense_only()
        .with_common_unit()
        .quadratic()
        .exempt(
            &[Check::WeightsAsCopies],
            "it gives each row its coordinates, and takes no weights",
        ),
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
