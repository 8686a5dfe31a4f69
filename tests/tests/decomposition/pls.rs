//! Partial least squares against NIPALS, least squares and R.

use statlearn_compute::{flatten, product};
use statlearn_data::samples;
use statlearn_decomposition::faer::Mat;
use statlearn_decomposition::*;
use statlearn_linear_models::Ols;
use statlearn_tests::{
    assert_all_close, assert_error, assert_relative, normal, normal_mat, numbers, shapes_and_parts,
};

fn centered(x: &Mat<f64>) -> Mat<f64> {
    let means: Vec<f64> = x.col_iter().map(|column| column.sum() / x.nrows() as f64).collect();
    Mat::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] - means[j])
}

/// The scores and the residuals of NIPALS, which deflates X and y.
fn nipals(x: &Mat<f64>, y: &Mat<f64>, k: usize) -> (Mat<f64>, Mat<f64>) {
    let (mut x, mut y) = (centered(x), centered(y));
    let mut scores = Mat::zeros(x.nrows(), k);
    for a in 0..k {
        let w = product(x.transpose(), y.as_ref());
        let t = product(x.as_ref(), (&w / w.norm_l2()).as_ref());
        for matrix in [&mut x, &mut y] {
            let loadings = product(t.transpose(), matrix.as_ref()) / t.squared_norm_l2();
            *matrix -= product(t.as_ref(), loadings.as_ref());
        }
        scores.col_mut(a).copy_from(t.col(0));
    }
    (scores, y)
}

#[test]
fn tall_and_wide_data_give_the_scores_and_residuals_of_nipals() -> Result<()> {
    for (n, p) in [(200, 12), (25, 300)] {
        let (x, y) = (normal_mat(1, n, p), normal_mat(2, n, 1));
        let model = Pls::new(5).fit(&x, y.col_as_slice(0))?;
        let (scores, residuals) = nipals(&x, &y, 5);
        assert_all_close(
            &flatten(model.transform(&x)?.to_mat()?.as_ref()),
            &flatten(scores.as_ref()),
            1e-10,
        );
        assert_all_close(&model.predict(&x)?, &flatten((&y - &residuals).as_ref()), 1e-12);
        let r_squared = 1.0 - residuals.squared_norm_l2() / centered(&y).squared_norm_l2();
        assert_all_close(&[model.y_variance_ratios().iter().sum()], &[r_squared], 1e-12);
    }
    Ok(())
}

#[test]
fn all_components_give_least_squares_even_in_very_different_units() -> Result<()> {
    // The deviations of these columns span five decades. The last is a copy, so one component is spare.
    let cancer = samples::breast_cancer().x.to_mat()?;
    let x = Mat::from_fn(569, 31, |i, j| cancer[(i, j % 30)]);
    let y = normal(1, 569);
    let expected = Ols::new().fit(&cancer, &y)?.predict(&cancer)?;
    for standardize in [false, true] {
        assert_all_close(
            &Pls::new(31).standardize(standardize).fit(&x, &y)?.predict(&x)?,
            &expected,
            1e-9,
        );
    }
    Ok(())
}

#[test]
fn one_response_several_and_cross_validation_match_r() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let expected = |name: &str| numbers(&r["pls"][name]);
    let diabetes = samples::diabetes();
    let model = Pls::new(3).fit_with(diabetes.data())?;
    assert_relative(
        &[model.intercepts(), flatten(model.coefficients())].concat(),
        &expected("coefficients"),
        1e-10,
    );
    assert_relative(model.x_variance_ratios(), &expected("x_ratios"), 1e-10);

    let splits = Splits::from_folds(&Vec::from_iter((0..442).map(|row| row % 5)))?;
    let chosen = Pls::new(8).cross_validate_on(&splits).fit_with(diabetes.data())?;
    assert_relative(&chosen.cv_errors()[1..], &expected("cv_errors"), 1e-10);
    let k = 1 + statlearn_compute::arg_min(expected("cv_errors"));
    assert_eq!(chosen.coefficients(), Pls::new(k).fit_with(diabetes.data())?.coefficients());

    let cancer = samples::breast_cancer().x.to_mat()?;
    let y = Mat::from_fn(569, 3, |i, c| cancer[(i, [20, 21, 23][c])]);
    let many = Pls::new(4).standardize(true).fit_many(cancer.subcols(0, 20), &y)?;
    let first = cancer.submatrix(0, 0, 4, 20);
    assert_relative(&flatten(many.predict_many(first)?.transpose()), &expected("many"), 1e-10);
    assert_error(many.predict(first), &["predict_many"]);
    Ok(())
}
