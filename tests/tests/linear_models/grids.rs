//! A search over penalties holds the best one, whatever the units.

use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_close, assert_error, assert_relative, normal, normal_mat};

/// Four columns that each add a variance of 1 to y, and noise of variance 0.01.
fn strong_signal(n: usize) -> (Mat<f64>, Vec<f64>) {
    let (x, noise) = (normal_mat(1, n, 4), normal(2, n));
    let y = (0..n).map(|i| x.row(i).sum() + 0.1 * noise[i]).collect();
    (x, y)
}

#[test]
fn cross_validation_reaches_the_noise_in_any_units() -> Result<()> {
    let (x, y) = strong_signal(200);
    let splits = KFold::new(5).split(200)?;
    for (y_unit, x_unit) in
        [(1.0, 1.0), (1e3, 1.0), (1e9, 1.0), (1e-9, 1.0), (1.0, 1e4), (1.0, 1e9), (1.0, 1e-9)]
    {
        let x = Mat::from_fn(200, 4, |i, j| if j == 0 { x_unit * x[(i, j)] } else { x[(i, j)] });
        let y = Vec::from_iter(y.iter().map(|y| y * y_unit));
        for l1_ratio in [1.0, 0.1, 0.0] {
            for standardize in [false, true] {
                let path = ElasticNetPath::new(l1_ratio).standardize(standardize);
                let cv = path.cross_validate(Data::new(&x, &y), &splits)?;
                let least = cv.errors()[cv.index(Selection::LeastError)] / y_unit.powi(2);
                assert!(least < 0.013, "{least} at {y_unit}, {x_unit}, {l1_ratio}, {standardize}");
                assert!(cv.errors()[0] / y_unit.powi(2) > 3.0, "the grid starts too low");
            }
        }
    }
    Ok(())
}

#[test]
fn a_classifier_finds_the_columns_behind_a_large_one() -> Result<()> {
    let (mut x, noise) = (normal_mat(3, 300, 3), normal(4, 300));
    let y = Vec::from_iter((0..300).map(|i| 2.0 * x[(i, 1)] + noise[i] > 0.0));
    x.col_as_slice_mut(0).iter_mut().for_each(|value| *value *= 1e8);
    let cv = ElasticNetPath::lasso()
        .cross_validate_classes(Data::new(&x, &y), &KFold::new(5).split(300)?)?;
    assert!(cv.best().coefficients()[(0, 1)] > 2.0);
    Ok(())
}

#[test]
fn a_grid_whose_end_is_set_stays_as_it_is() -> Result<()> {
    let (x, y) = strong_signal(100);
    let path = ElasticNetPath::lasso().min_ratio(0.5);
    assert_eq!(
        path.cross_validate(Data::new(&x, &y), &KFold::new(5).split(100)?)?.lambdas().len(),
        100
    );
    Ok(())
}

/// The mean squared error of refitting without each row.
fn refitted_error(x: &Mat<f64>, y: &[f64], lambda: f64) -> Result<f64> {
    let error = |row: usize| {
        let weights = Vec::from_iter((0..y.len()).map(|other| f64::from(other != row)));
        let model = Ridge::new(lambda).fit_with(Data::new(x, y).weights(&weights))?;
        Ok((model.predict(x.subrows(row, 1))?[0] - y[row]).powi(2) / y.len() as f64)
    };
    (0..y.len()).map(error).sum()
}

#[test]
fn ridge_leaves_out_the_only_member_of_a_category() -> Result<()> {
    let (mut x, y) = strong_signal(60);
    x.resize_with(60, 5, |i, _| f64::from(i == 7));
    x.col_as_slice_mut(0).iter_mut().for_each(|value| *value *= 1e-6);
    let path = RidgePath::new().fit(&x, &y)?;
    assert!(path.leave_one_out_errors()[path.best_index()] < 0.02);
    for (&lambda, &error) in path.lambdas().iter().zip(path.leave_one_out_errors()).step_by(9) {
        assert_relative(&[error], &[refitted_error(&x, &y, lambda)?], 1e-4);
    }
    Ok(())
}

#[test]
fn ridge_leaves_out_a_wild_row() -> Result<()> {
    let (mut x, y) = strong_signal(60);
    x[(7, 0)] = 99_999_999.0;
    let path = RidgePath::new().fit(&x, &y)?;
    for (&lambda, &error) in path.lambdas().iter().zip(path.leave_one_out_errors()).step_by(9) {
        assert_relative(&[error], &[refitted_error(&x, &y, lambda)?], 1e-3);
    }
    assert_error(RidgePath::new().fit(&[[1.0]], &[2.0]), &["row 0 alone"]);
    Ok(())
}

#[test]
fn ridge_goes_on_to_an_exact_fit() -> Result<()> {
    let x = normal_mat(5, 30, 2);
    let y = Vec::from_iter((0..30).map(|i| x.row(i).sum()));
    assert_close(RidgePath::new().fit(&x, &y)?.best().coefficients()[0], 1.0, 1e-11);
    Ok(())
}

#[test]
fn a_class_of_one_row_is_scored_where_it_can_be() -> Result<()> {
    let (x, y) = strong_signal(60);
    let label = |i: usize| {
        if i == 7 {
            "rare"
        } else if y[i] > 0.0 {
            "high"
        } else {
            "low"
        }
    };
    let labels = Vec::from_iter((0..60).map(label));
    let splits = KFold::new(5).split(60)?;
    let cv = ElasticNetPath::lasso().cross_validate_classes(Data::new(&x, &labels), &splits)?;
    assert!(cv.errors().iter().all(|error| error.is_finite()));
    assert!(cv.errors()[cv.index(Selection::LeastError)] < 0.6 * cv.errors()[0]);

    let two = Vec::from_iter((0..60).map(|i| if i == 7 { "rare" } else { "common" }));
    assert_error(
        ElasticNetPath::lasso().cross_validate_classes(Data::new(&x, &two), &splits),
        &["\"rare\""],
    );
    Ok(())
}

#[test]
fn a_penalty_of_zero_keeps_the_stopping_settings() -> Result<()> {
    let (x, y) = ([[0.0], [1.0], [2.0], [3.0], [4.0]], [0, 0, 1, 0, 1]);
    let one_step = Lasso::new(0.0).max_iterations(1);
    assert_eq!(
        one_step.clone().classifier().fit(&x, &y).unwrap_err().kind(),
        ErrorKind::NotConverged
    );
    assert!(!one_step.allow_unconverged(true).classifier().fit(&x, &y)?.report().converged());
    Ok(())
}

/// Longley's table of 1967, from United States government statistics, which are in the public
/// domain: prices, GNP, the unemployed, the armed forces, population, year, and the employed.
const LONGLEY: [[f64; 7]; 16] = [
    [83.0, 234.289, 235.6, 159.0, 107.608, 1947.0, 60.323],
    [88.5, 259.426, 232.5, 145.6, 108.632, 1948.0, 61.122],
    [88.2, 258.054, 368.2, 161.6, 109.773, 1949.0, 60.171],
    [89.5, 284.599, 335.1, 165.0, 110.929, 1950.0, 61.187],
    [96.2, 328.975, 209.9, 309.9, 112.075, 1951.0, 63.221],
    [98.1, 346.999, 193.2, 359.4, 113.27, 1952.0, 63.639],
    [99.0, 365.385, 187.0, 354.7, 115.094, 1953.0, 64.989],
    [100.0, 363.112, 357.8, 335.0, 116.219, 1954.0, 63.761],
    [101.2, 397.469, 290.4, 304.8, 117.388, 1955.0, 66.019],
    [104.6, 419.18, 282.2, 285.7, 118.734, 1956.0, 67.857],
    [108.4, 442.769, 293.6, 279.8, 120.445, 1957.0, 68.169],
    [110.8, 444.546, 468.1, 263.7, 121.95, 1958.0, 66.513],
    [112.6, 482.704, 381.3, 255.2, 123.366, 1959.0, 68.655],
    [114.2, 502.601, 393.1, 251.4, 125.368, 1960.0, 69.564],
    [115.7, 518.173, 480.6, 257.2, 127.852, 1961.0, 69.331],
    [116.9, 554.894, 400.7, 282.7, 130.081, 1962.0, 70.551],
];

#[test]
fn a_close_poisson_fit_takes_a_few_steps_for_each_penalty() -> Result<()> {
    let x = Mat::from_fn(16, 6, |i, j| LONGLEY[i][j]);
    let y = LONGLEY.map(|row| row[6]);
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let count = |_| {
        calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        std::ops::ControlFlow::Continue(())
    };
    let path = ElasticNetPath::lasso().family(Family::poisson());
    let cv = path.cross_validate(Data::new(&x, &y).progress(&count), &KFold::new(10).split(16)?)?;
    // Newton's method needs three or four steps from the last fit, in each of eleven paths.
    assert!(calls.into_inner() < 8 * 11 * cv.lambdas().len());
    Ok(())
}
