//! What the linear models take as y, and how they print.

use ndarray::array;
use statlearn::ToNdarray;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, normal, normal_mat};

#[test]
fn counts_and_arrays_are_targets_and_weights() -> Result<()> {
    let x = array![[0.0], [0.0], [1.0], [1.0]];
    let counts = array![1_u32, 3, 4, 10];
    let weights = array![1.0, 1.0, 2.0, 1.0];
    let model = Glm::new(Family::poisson()).fit_with(Data::new(&x, &counts).weights(&weights))?;
    assert_all_close(&model.predict(&x)?.to_ndarray().to_vec(), &[2.0, 2.0, 6.0, 6.0], 1e-10);

    let table = array![[1_i64, 9], [3, 9], [4, 9], [10, 9]];
    assert_close(Ols::new().fit(&x, &table.column(0))?.coefficients()[0], 5.0, 1e-12);
    Ok(())
}

#[test]
fn a_pipeline_has_its_classifiers_decision_values() -> Result<()> {
    let x = [[0.0], [0.0], [0.0], [5.0], [5.0], [5.0]];
    let y = ["no", "no", "yes", "no", "yes", "yes"];
    let model = Pipeline::new(Standardize::new(), Logistic::new()).fit(&x, &y)?;
    let log_odds = model.decision_values(&[[0.0], [5.0]])?;
    assert_all_close(log_odds.col_as_slice(0), &[-(2_f64.ln()), 2_f64.ln()], 1e-9);
    Ok(())
}

#[test]
fn printed_models_are_short_whatever_the_data() -> Result<()> {
    fn check(model: impl std::fmt::Debug + std::fmt::Display) {
        let line = model.to_string();
        assert!(line.contains("2000 columns") && line.len() < 200, "{line}");
        assert!(format!("{model:?}").len() < 10_000);
    }
    let x = normal_mat(1, 30, 2000);
    let y = normal(2, 30);
    let signs = Vec::from_iter(y.iter().map(|&y| y > 0.0));
    check(Ridge::new(1.0).fit(&x, &y)?);
    check(Logistic::new().l2(1.0).fit(&x, &signs)?);
    check(BayesianRidge::new().fit(&x, &y)?);
    check(RidgePath::new().fit(&x, &y)?);
    check(ElasticNetPath::lasso().fit(&x, &y)?);
    check(ElasticNetPath::lasso().cross_validate(Data::new(&x, &y), &KFold::new(3).split(30)?)?);
    Ok(())
}
