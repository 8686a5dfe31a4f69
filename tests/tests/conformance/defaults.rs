//! No default fit is worse on its own rows than the intercept alone, or fails to converge.

use statlearn::data::samples;
use statlearn::kernels_svm::{Kernel, LinearSvc, Svc, Svr};
use statlearn::linear_models::*;
use statlearn_core::EncodedLabels;

use crate::awkward::awkward_cases;
use crate::subject::Target;

/// The features as they are, and standardised.
fn in_both_scales(x: &OwnedFeatures) -> [(&'static str, OwnedFeatures); 2] {
    [("raw", x.clone()), ("scaled", Standardize::new().fit(x).unwrap().transform(x).unwrap())]
}

fn weighted_mean(data: Data<'_, impl Sized>, value: impl Fn(usize) -> f64) -> f64 {
    let weight = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
    (0..data.n_rows()).map(|row| weight(row) * value(row)).sum::<f64>() / data.total_weight()
}

/// Notes a fit that failed, or whose loss is above the null model's by more than rounding.
fn judge(failures: &mut Vec<String>, what: String, loss: Result<f64>, null_loss: f64) {
    match loss {
        Ok(loss) if loss <= null_loss * (1.0 + 1e-9) => {}
        Ok(loss) => failures.push(format!("{what}: a loss of {loss}, against {null_loss}")),
        Err(error) => failures.push(format!("{what}: {error}")),
    }
}

fn judge_regressions(failures: &mut Vec<String>, name: &str, data: Data<'_, f64>) {
    let (x, y) = (data.x(), data.y());
    let folds = || KFold::new(5);
    let (poisson, gamma) = (Family::poisson(), Family::gamma());
    let fits = [
        ("Ols", Ols::new().fit_with(data)),
        ("Ridge", Ridge::new(1.0).fit_with(data)),
        ("RidgePath", RidgePath::new().fit_with(data).map(|path| path.best().clone())),
        ("BayesianRidge", BayesianRidge::new().fit_with(data).map(|model| model.mean().clone())),
        ("Lasso", Lasso::new(0.01).fit_with(data)),
        ("lasso by folds", ElasticNetPath::lasso().choose_by(folds()).fit_with(data)),
        ("elastic net by folds", ElasticNetPath::new(0.1).choose_by(folds()).fit_with(data)),
        (
            "Poisson lasso by folds",
            ElasticNetPath::lasso().family(poisson).choose_by(folds()).fit_with(data),
        ),
        ("Poisson", Glm::new(poisson).fit_with(data)),
        ("negative binomial", Glm::new(Family::negative_binomial(2.0)).fit_with(data)),
        ("gamma", Glm::new(gamma).fit_with(data)),
        ("gamma, log link", Glm::new(gamma.with_link(Link::Log)).fit_with(data)),
        ("inverse Gaussian", Glm::new(Family::inverse_gaussian()).fit_with(data)),
    ];
    let mean = weighted_mean(data, |row| y[row]);
    for (estimator, model) in fits {
        let family = model.as_ref().map_or(Family::gaussian(), LinearModel::family);
        let deviance = |model: LinearModel| {
            let coefficients = [&[model.intercept()], model.coefficients()].concat();
            Ok(2.0 * Glm::new(family).objective(data, &coefficients)?.value / data.total_weight())
        };
        let null_deviance = weighted_mean(data, |row| family.deviance(y[row], mean));
        judge(failures, format!("{estimator} on {name}"), model.and_then(deviance), null_deviance);
    }
    // Its own loss is the absolute error beyond ε = 0.1, at the best constant.
    let tube = |fitted: &dyn Fn(usize) -> f64| {
        weighted_mean(data, |row| ((y[row] - fitted(row)).abs() - 0.1).max(0.0))
    };
    let at_constants =
        y.iter().flat_map(|y| [y - 0.1, y + 0.1]).map(|constant| tube(&|_| constant));
    let null_loss = at_constants.fold(f64::INFINITY, f64::min);
    for (estimator, svr) in
        [("Svr", Svr::new()), ("linear Svr", Svr::new().kernel(Kernel::linear()))]
    {
        let fitted = svr.fit_with(data).and_then(|model| model.predict(x));
        judge(
            failures,
            format!("{estimator} on {name}"),
            fitted.map(|f| tube(&|row| f[row])),
            null_loss,
        );
    }
}

fn judge_classifiers(failures: &mut Vec<String>, name: &str, data: Data<'_, u32>) {
    let (x, y) = (data.x(), data.y());
    let shares = Vec::from_iter(
        (0..=*y.iter().max().unwrap()).map(|k| weighted_mean(data, |row| f64::from(y[row] == k))),
    );
    let by_folds = || {
        let path = ElasticNetPath::lasso().n_lambdas(15);
        Ok(path.cross_validate_classes(data, &KFold::new(3).stratified(y)?)?.best())
    };
    let mut fits = vec![
        ("penalised Logistic", Logistic::new().l2(1.0).fit_with(data)),
        ("Lasso", Lasso::new(0.01).classifier().fit_with(data)),
        ("lasso by folds", by_folds()),
    ];
    match Logistic::new().fit_with(data) {
        Err(error) if error.kind() == ErrorKind::Separation => {}
        fit => fits.push(("Logistic", fit)),
    }
    let entropy = weighted_mean(data, |row| -shares[y[row] as usize].ln());
    for (estimator, model) in fits {
        let probabilities = model.and_then(|model| model.probabilities(x));
        let loss =
            probabilities.map(|p| weighted_mean(data, |row| -p[(row, y[row] as usize)].ln()));
        judge(failures, format!("{estimator} on {name}"), loss, entropy);
    }
    let predictions = [
        ("Svc", Svc::new().fit_with(data).and_then(|model| model.predict(x))),
        (
            "linear Svc",
            Svc::new().kernel(Kernel::linear()).fit_with(data).and_then(|model| model.predict(x)),
        ),
        ("LinearSvc", LinearSvc::new().fit_with(data).and_then(|model| model.predict(x))),
    ];
    let of_commonest = 1.0 - shares.iter().copied().fold(0.0, f64::max);
    for (estimator, predicted) in predictions {
        let error_rate = predicted.map(|p| weighted_mean(data, |row| f64::from(p[row] != y[row])));
        judge(failures, format!("{estimator} on {name}"), error_rate, of_commonest);
    }
}

#[test]
fn on_the_sample_data() {
    let mut failures = Vec::new();
    let diabetes = samples::diabetes();
    for (scale, x) in in_both_scales(&diabetes.x) {
        judge_regressions(&mut failures, &format!("{scale} diabetes"), Data::new(&x, &diabetes.y));
    }
    let geyser = samples::old_faithful().x.to_mat().unwrap();
    judge_regressions(
        &mut failures,
        "Old Faithful",
        Data::new(geyser.subcols(0, 1), geyser.col_as_slice(1)),
    );

    let (cancer, iris, wine, digits) =
        (samples::breast_cancer(), samples::iris(), samples::wine(), samples::digits());
    for (name, x, y) in [
        ("breast cancer", cancer.x, EncodedLabels::new(&cancer.y).codes),
        ("iris", iris.x, EncodedLabels::new(&iris.y).codes),
        ("wine", wine.x, EncodedLabels::new(&wine.y).codes),
        ("digits", digits.x, EncodedLabels::new(&digits.y).codes),
    ] {
        for (scale, x) in in_both_scales(&x) {
            judge_classifiers(&mut failures, &format!("{scale} {name}"), Data::new(&x, &y));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn on_awkward_data() {
    let mut failures = Vec::new();
    for seed in 0..2 {
        for awkward in awkward_cases(Target::Positive, seed) {
            judge_regressions(&mut failures, awkward.name, awkward.data());
        }
        for awkward in [2, 3].into_iter().flat_map(|k| awkward_cases(Target::Classes(k), seed)) {
            let classes = Vec::from_iter(awkward.case.y.iter().map(|&y| y as u32));
            judge_classifiers(&mut failures, awkward.name, awkward.data().with_y(&classes));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
