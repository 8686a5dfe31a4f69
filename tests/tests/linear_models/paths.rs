use statlearn_data::samples;
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{
    assert_all_close, assert_close, assert_relative, normal, normal_mat, numbers,
};

use crate::{all_coefficients, cycling_weights, reference};

#[test]
fn the_objective_is_the_documented_one() {
    assert_close(
        Lasso::new(0.5).fit(&[[-1.0], [1.0]], &[-2.0, 2.0]).unwrap().coefficients()[0],
        1.5,
        1e-11,
    );
}

#[test]
fn the_grid_starts_where_the_weighted_fit_empties() {
    let data = Data::new(&[[0.0], [1.0], [2.0]], &[0.0, 1.0, 4.0]).weights(&[1.0, 1.0, 2.0]);
    let path = ElasticNetPath::lasso().fit_with(data).unwrap();
    assert_close(path.lambdas()[0], 23.0 / 16.0, 1e-15);
    assert_eq!(path.n_nonzero()[..2], [0, 1]);

    let (sample, weights) = (samples::diabetes(), cycling_weights(442));
    let poisson = ElasticNetPath::new(0.5).family(Family::poisson()).standardize(true).n_lambdas(2);
    let path = poisson.fit_with(sample.data().weights(&weights)).unwrap();
    assert_relative(&path.lambdas()[..1], &numbers(&reference()["largest_lambda"]), 1e-10);
    assert_eq!(path.n_nonzero()[0], 0);
}

#[test]
fn regression_paths_match_glmnet() {
    let (sample, weights, r) = (samples::diabetes(), cycling_weights(442), &reference()["paths"]);
    let deviation = Standardize::new().fit(Features::column(&sample.y)).unwrap().scales()[0];
    let unit_y: Vec<f64> = sample.y.iter().map(|y| y / deviation).collect();
    let exposure: Vec<f64> = (0..442).map(|row| sample.x.get(row, 3).unwrap().ln()).collect();
    let (data, scaled) =
        (sample.data(), |l1_ratio| ElasticNetPath::new(l1_ratio).standardize(true));
    for (name, estimator, data) in [
        ("lasso", ElasticNetPath::lasso(), data.weights(&weights)),
        (
            "factors",
            scaled(1.0).penalty_factors(&[0.0, 2.0, 1.0, 1.0, 0.5, 1.5, 1.0, 1.0, 1.0, 1.0]),
            data,
        ),
        ("elastic", scaled(0.4), data.with_y(&unit_y)),
        (
            "poisson",
            scaled(0.7).family(Family::poisson()),
            data.with_x(data.x().offsets(&exposure)),
        ),
        ("gamma", scaled(1.0).family(Family::gamma().with_link(Link::Log)), data),
    ] {
        println!("{name}");
        let path = estimator.lambdas(&numbers(&r[name]["lambdas"])).fit_with(data).unwrap();
        let found: Vec<f64> = path.models().flat_map(|model| all_coefficients(&model)).collect();
        assert_relative(&found, &numbers(&r[name]["coefficients"]), 1e-5);
    }
}

#[test]
fn classification_paths_match_glmnet() {
    fn check<L: Label>(name: &str, l1_ratio: f64, data: Data<'_, L>) {
        let r = &reference()["paths"][name];
        let estimator =
            ElasticNetPath::new(l1_ratio).standardize(true).lambdas(&numbers(&r["lambdas"]));
        let mut found = Vec::new();
        for model in estimator.fit_classes(data).unwrap().models() {
            for (intercept, slopes) in
                model.intercepts().iter().zip(model.coefficients().row_iter())
            {
                found.extend([intercept].into_iter().chain(slopes.iter()));
            }
        }
        assert_relative(&found, &numbers(&r["coefficients"]), 1e-5);
    }
    check("logistic", 1.0, samples::breast_cancer().data());
    check("multinomial", 0.5, samples::wine().data());
}

#[test]
fn cross_validation_matches_cv_glmnet() {
    let (sample, weights) = (samples::diabetes(), cycling_weights(442));
    let splits = Splits::from_folds(&(0..442).map(|row| row % 5).collect::<Vec<_>>()).unwrap();
    for (name, family) in [("gaussian", Family::gaussian()), ("poisson", Family::poisson())] {
        let r = &reference()["cv"][name];
        let estimator = ElasticNetPath::lasso()
            .family(family)
            .standardize(true)
            .lambdas(&numbers(&r["lambdas"]));
        let cv = estimator.cross_validate(sample.data().weights(&weights), &splits).unwrap();
        assert_relative(cv.errors(), &numbers(&r["errors"]), 1e-7);
        assert_relative(cv.standard_errors(), &numbers(&r["spreads"]), 1e-6);
        assert_eq!(
            [Selection::LeastError, Selection::OneStandardError].map(|rule| cv.lambda(rule))[..],
            numbers(&r["chosen"])
        );
    }
}

#[test]
fn penalties_keep_the_order_that_they_were_given_in() {
    let sample = samples::diabetes();
    let path =
        ElasticNetPath::lasso().lambdas(&[1.0, 100.0, 10.0]).fit_with(sample.data()).unwrap();
    for (model, &lambda) in path.models().zip(&[1.0, 100.0, 10.0]) {
        assert_all_close(
            model.coefficients(),
            Lasso::new(lambda).fit_with(sample.data()).unwrap().coefficients(),
            1e-9,
        );
    }
}

#[test]
fn a_constant_response_cross_validates() {
    let (x, splits) =
        ([[1.0], [2.0], [3.0], [4.0]], statlearn_core::LeaveOneOut::new().split(4).unwrap());
    let cv = ElasticNetPath::lasso().cross_validate(Data::new(&x, &[3.0; 4]), &splits).unwrap();
    assert_eq!(all_coefficients(&cv.best()), [3.0, 0.0]);
    let cv = ElasticNetPath::lasso()
        .lambdas(&[100.0])
        .cross_validate(Data::new(&x, &[3.0, 3.0, 3.0, 9.0]), &splits);
    assert_close(cv.unwrap().errors()[0], 12.0, 1e-12);
}

/// Ten blocks of five almost equal columns, of which the first three blocks matter.
fn linked_variants(seed: u64) -> (Mat<f64>, Vec<f64>) {
    let (z, noise) = (normal_mat(seed, 200, 10), normal_mat(seed + 100, 200, 50));
    let y = normal(seed + 200, 200)
        .iter()
        .enumerate()
        .map(|(i, e)| z.row(i).subcols(0, 3).sum() + e)
        .collect();
    (Mat::from_fn(200, 50, |i, j| z[(i, j / 5)] + 0.01 * noise[(i, j)]), y)
}

#[test]
fn the_lasso_picks_among_linked_columns_and_the_elastic_net_keeps_them() {
    let (x, y) = linked_variants(1);
    let kept = |model: Result<LinearModel>| {
        model.unwrap().coefficients()[..15].iter().filter(|&&w| w != 0.0).count()
    };
    assert!((3..=6).contains(&kept(Lasso::new(0.3).fit(&x, &y))));
    assert_eq!(kept(ElasticNet::new(0.6, 0.5).fit(&x, &y)), 15);

    let spread = |ridge: Ridge| {
        let first = |seed| {
            ridge.fit(&linked_variants(seed).0, &linked_variants(seed).1).unwrap().coefficients()[0]
        };
        Standardize::new()
            .fit(Features::column(&(0..10).map(first).collect::<Vec<_>>()))
            .unwrap()
            .scales()[0]
    };
    assert!(spread(Ridge::new(1.0)) < 0.1 * spread(Ridge::new(0.0)));
}

#[test]
fn a_missed_tolerance_is_an_error_unless_it_is_allowed() {
    let (x, y) = linked_variants(2);
    let hasty = Lasso::new(0.01).max_iterations(1);
    assert_eq!(hasty.fit(&x, &y).unwrap_err().kind(), ErrorKind::NotConverged);
    assert!(!hasty.allow_unconverged(true).fit(&x, &y).unwrap().report().converged());
}

#[test]
fn constant_counts_give_their_mean() {
    let lasso = Lasso::new(0.1).family(Family::poisson());
    let model = lasso.fit(&[[1.0], [2.0], [4.0]], &[7.0; 3]).unwrap();
    assert_all_close(&all_coefficients(&model), &[7_f64.ln(), 0.0], 1e-14);
}
