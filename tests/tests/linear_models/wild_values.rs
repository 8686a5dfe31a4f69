//! GLMs on wild values, heavy tails, rare categories, lopsided weights and the edge of the domain.

use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_error, normal, normal_mat};

use crate::all_coefficients;

/// Requires that each column's score is under `tolerance` of the sum of its terms' sizes, where
/// `gradients` are the loss's derivatives in the linear predictors.
#[track_caller]
fn assert_stationary(x: &Mat<f64>, gradients: &[f64], penalty: &[f64], tolerance: f64) {
    for (j, column) in x.col_iter().enumerate() {
        let terms = || column.iter().zip(gradients).map(|(x, gradient)| x * gradient);
        let size = terms().map(f64::abs).sum::<f64>() + penalty[j].abs();
        let score = terms().sum::<f64>() + penalty[j];
        assert!(score.abs() <= tolerance * size, "column {j} has a score of {score} in {size}");
    }
}

#[test]
fn a_best_fit_on_the_edge_is_found_and_reported() -> Result<()> {
    let x = [[0.0], [1.0], [2.0], [3.0]];
    let successes = Data::new(&x, &[3.0, 6.0, 9.0, 10.0]).trials(&[10.0; 4]);
    // With the intercept 0, the Poisson slope is Σy/Σx.
    for (family, data, expected, row) in [
        (Family::binomial().with_link(Link::Log), successes, [-0.834005, 0.278002], "row 3"),
        (
            Family::poisson().with_link(Link::Identity),
            Data::new(&x, &[0.0, 1.0, 4.0, 7.0]),
            [0.0, 2.0],
            "row 0",
        ),
    ] {
        let model = Glm::new(family).fit_with(data)?;
        assert_all_close(&all_coefficients(&model), &expected, 1e-6);
        assert!(model.report().converged() && model.report().to_string().contains("on the edge"));
        assert_error(model.inference(data), &["on the edge", row]);
    }
    // A count of 0 need not be fitted on the edge. Each group is then fitted by its mean.
    let inside = Data::new(&[[0.0], [0.0], [1.0], [1.0]], &[0.0, 2.0, 3.0, 5.0]);
    let model = Glm::new(Family::poisson().with_link(Link::Identity)).fit_with(inside)?;
    assert_all_close(&all_coefficients(&model), &[1.0, 3.0], 1e-12);
    assert_close(model.inference(inside)?.standard_errors()[0], 0.5_f64.sqrt(), 1e-12);
    Ok(())
}

#[test]
fn rare_columns_converge_under_weights_of_eighteen_decades() -> Result<()> {
    let n = 30_000;
    for seed in 0..8 {
        let (z, noise) = (normal(seed, n), normal(seed + 10, n));
        let x = Mat::from_fn(n, 12, |i, j| {
            if j == 0 { z[i] } else { f64::from(i / 3 == j && i % 3 <= j % 3) }
        });
        let y = Vec::from_iter((0..n).map(|i| z[i] + noise[i] > 2.0 || i % 7 == 0));
        let weights =
            Vec::from_iter(normal(seed + 20, n).iter().map(|z| 1e9_f64.powf((9.0 * z).sin())));
        let model = Logistic::new().l2(1.0).fit_with(Data::new(&x, &y).weights(&weights))?;
        let p = model.probabilities(&x)?;
        let gradients =
            Vec::from_iter((0..n).map(|i| weights[i] * if y[i] { -p[(i, 0)] } else { p[(i, 1)] }));
        let slopes = Vec::from_iter(model.coefficients().row(0).iter().copied());
        assert_stationary(&x, &gradients, &slopes, 1e-6);
    }
    Ok(())
}

#[test]
fn a_light_category_gets_its_own_odds() -> Result<()> {
    let x = [[0.0], [0.0], [1.0], [1.0]];
    let data = Data::new(&x, &[0, 1, 0, 1]).weights(&[1e12, 1e12, 1e-6, 9e-6]);
    assert_close(Logistic::new().fit_with(data)?.coefficients()[(0, 0)], 9_f64.ln(), 1e-9);
    // Here the first step overshoots the category by hundreds.
    let data = Data::new(&x, &[0, 1, 0, 1]).weights(&[1e8, 1e5, 1.0, 1.0]);
    assert_close(Logistic::new().fit_with(data)?.coefficients()[(0, 0)], 1e3_f64.ln(), 1e-9);
    Ok(())
}

#[test]
fn a_linear_predictor_may_pass_the_range_of_its_exponential() -> Result<()> {
    let n = 30_000;
    let (z, noise) = (normal_mat(1, n, 10), normal(2, n));
    let mut x = Mat::from_fn(n, 10, |i, j| (3.0 * z[(i, j)]).exp());
    // Nearly all rows follow this slope, so the best fit gives up on the largest.
    x.col_as_slice_mut(0).iter_mut().for_each(|value| *value = value.ln());
    let y = Vec::from_iter((0..n).map(|i| (0.5 * x[(i, 0)] + 0.3 * noise[i]).exp()));
    x[(5, 0)] = 3000.0;
    let model = Glm::new(Family::gamma().with_link(Link::Log)).fit(&x, &y)?;
    let eta = model.linear_predictor(&x)?;
    assert!(eta[5] > 709.0 && model.report().iterations() < 40, "{}", model.report());
    let gradients = Vec::from_iter((0..n).map(|i| 1.0 - y[i] * (-eta[i]).exp()));
    assert_stationary(&x, &gradients, &[0.0; 10], 1e-9);
    assert!(model.inference(Data::new(&x, &y))?.terms()[1].p_value.unwrap() < 1e-10);

    let counts = Vec::from_iter(y.iter().map(|y| y.round()));
    let model = Glm::new(Family::negative_binomial(2.0)).fit(&x, &counts)?;
    let eta = model.linear_predictor(&x)?;
    let gradient = |i: usize| 2.0 - (counts[i] + 2.0) / (1.0 + eta[i].exp() / 2.0);
    assert!(eta[5] > 709.0);
    assert_stationary(&x, &Vec::from_iter((0..n).map(gradient)), &[0.0; 10], 1e-9);
    Ok(())
}

#[test]
fn separation_names_its_columns_and_rows() {
    let n = 300_000;
    let (z, noise) = (normal(1, n), normal(2, n));
    let x = Mat::from_fn(n, 4, |i, j| [z[i], 2.0 * z[i], z[i].abs(), f64::from(i == 1234)][j]);
    let y = Vec::from_iter((0..n).map(|i| z[i] + noise[i] > 0.0 || i == 1234));
    assert_error(Logistic::new().fit(&x, &y), &["column 3 can separate row 1234 perfectly"]);
    let zeros =
        Glm::new(Family::poisson()).fit(&[[0.0], [1.0], [0.0], [1.0]], &[2.0, 0.0, 5.0, 0.0]);
    assert_error(zeros, &["column 0 can separate rows 1, 3 perfectly"]);
    assert_error(Glm::new(Family::poisson()).fit(&[[0.0], [1.0]], &[0.0; 2]), &["0 in every row"]);
}

#[test]
fn wild_entries_cost_a_multinomial_fit_a_few_dozen_steps() -> Result<()> {
    let n = 15_000;
    for seed in 0..3 {
        let (mut x, noise) = (normal_mat(seed, n, 8), normal_mat(seed + 10, n, 3));
        let utility = |i: usize, k: usize| x[(i, k)] + noise[(i, k)];
        let best =
            |i: usize| (0..3).max_by(|&a, &b| utility(i, a).total_cmp(&utility(i, b))).unwrap();
        let y = Vec::from_iter((0..n).map(best));
        (x[(17, 0)], x[(40, 1)]) = (1e9, -1e8);
        let model = Logistic::new().l2(1.0).fit(&x, &y)?;
        assert!(model.report().iterations() < 80, "{}", model.report());
        let p = model.probabilities(&x)?;
        for class in 0..3 {
            let gradients =
                Vec::from_iter((0..n).map(|i| p[(i, class)] - f64::from(y[i] == class)));
            let slopes = Vec::from_iter(model.coefficients().row(class).iter().copied());
            assert_stationary(&x, &gradients, &slopes, 1e-6);
        }
    }
    Ok(())
}

/// A row far out on its own side has no loss, so the fit is that of the other rows.
#[test]
fn a_wild_entry_on_its_own_side_hides_no_slope() -> Result<()> {
    let n = 2000;
    let (clean, noise) = (normal_mat(1, n, 3), normal(2, n));
    let y = Vec::from_iter((0..n).map(|i| clean[(i, 0)] + noise[i] > 0.0 || i == 17));
    let weights = Vec::from_iter((0..n).map(|i| f64::from(i != 17)));
    let without = Data::new(&clean, &y).weights(&weights);
    let slope = |model: LogisticModel<bool>| model.coefficients()[(0, 0)];
    for wild in [99_999.0, 1e9, 1e13] {
        let mut x = clean.clone();
        x[(17, 0)] = wild;
        for l2 in [0.0, 1.0] {
            let logistic = Logistic::new().l2(l2);
            assert_close(slope(logistic.fit(&x, &y)?), slope(logistic.fit_with(without)?), 1e-8);
        }
        // The lasso's loss is a mean, so one row more changes the penalty's scale.
        let expected = Lasso::new(0.01 * 2000.0 / 1999.0).classifier().fit_with(without)?;
        assert_close(slope(Lasso::new(0.01).classifier().fit(&x, &y)?), slope(expected), 1e-4);
    }
    Ok(())
}
