//! Names, models of the intercept alone, small files, and settings from a file.

use statlearn_linear_models::*;
use statlearn_tests::{assert_close, assert_error, normal, normal_mat};

#[test]
fn every_model_keeps_its_names_and_checks_them() -> Result<()> {
    let matrix = normal_mat(1, 40, 2);
    let y: Vec<f64> = normal(2, 40).iter().map(|y| y.exp()).collect();
    let names = Names::new(["age", "dose"]);
    let swapped = Names::new(["dose", "age"]);
    let x = Features::from(&matrix).names(&names);
    let data = Data::new(x, &y);
    let ridge: RidgePathModel =
        saved::from_bytes(&saved::to_bytes(&RidgePath::new().fit(x, &y)?)?)?;
    let path: Path = saved::from_json(&saved::to_json(&ElasticNetPath::lasso().fit(x, &y)?)?)?;
    let models = [
        Ols::new().fit(x, &y)?,
        Lasso::new(0.01).fit(x, &y)?,
        Glm::new(Family::poisson()).fit(x, &y)?,
        BayesianRidge::new().fit(x, &y)?.mean().clone(),
        ElasticNetPath::lasso().choose_by(KFold::new(3)).fit(x, &y)?,
        ridge.models()[7].clone(),
        path.model(7).unwrap(),
    ];
    for model in &models {
        let loaded: LinearModel = saved::from_bytes(&saved::to_bytes(model)?)?;
        assert_eq!(loaded.names(), &names);
        assert_error(loaded.predict(x.names(&swapped)), &["\"dose\"", "\"age\""]);
    }
    assert!(models[0].to_string().ends_with("age, dose"));
    assert_eq!(models[0].inference(data)?.terms()[2].name, "dose");
    let labels: Vec<bool> = (0..40).map(|row| matrix[(row, 1)] > 0.0).collect();
    assert_error(Logistic::new().fit(x, &labels), &["1 (\"dose\")"]);
    Ok(())
}

#[test]
fn features_without_columns_fit_the_intercept_alone() -> Result<()> {
    let x = OwnedFeatures::without_columns(4);
    let y = [1.0, 2.0, 3.0, 6.0];
    let mean: LinearModel = saved::from_json(&saved::to_json(&Ols::new().fit(&x, &y)?)?)?;
    assert_eq!(mean.predict(&x)?, [3.0; 4]);
    let error = mean.inference(Data::new(&x, &y))?.standard_errors()[0];
    assert_close(error, (14.0_f64 / 3.0 / 4.0).sqrt(), 1e-14);
    let counts = Glm::new(Family::poisson()).fit(&x, &y)?;
    assert_close(counts.intercept(), 3.0_f64.ln(), 1e-14);
    assert_close(
        counts.inference(Data::new(&x, &y))?.standard_errors()[0],
        12_f64.powf(-0.5),
        1e-14,
    );
    let classes = Logistic::new().fit(&x, &["a", "b", "c", "c"])?;
    assert_close(classes.probabilities(&x)?[(0, 2)], 0.5, 1e-12);
    Ok(())
}

#[test]
fn a_sparse_model_saves_small() -> Result<()> {
    let slopes = (0..100_000).map(|j| f64::from(j % 1000 == 0)).collect();
    let model = LinearModel::new(0.5, slopes)?;
    let bytes = saved::to_bytes(&model)?;
    assert!(bytes.len() < 1500, "{}", bytes.len());
    assert_eq!(saved::from_bytes::<LinearModel>(&bytes)?, model);
    Ok(())
}

#[test]
fn settings_come_from_a_file() {
    let glm = |json: &str| serde_json::from_str::<Glm>(json).map_err(|error| error.to_string());
    assert_eq!(
        glm(r#"{"family": "quasi_poisson", "l2": 2}"#),
        Ok(Glm::new(Family::quasi_poisson()).l2(2.0))
    );
    let probit = Glm::new(Family::binomial().with_link(Link::Probit));
    assert_eq!(glm(r#"{"family": {"family": "binomial", "link": "probit"}}"#), Ok(probit));
    assert!(glm(r#"{"family": "tweedie"}"#).unwrap_err().contains("needs its power"));
    assert!(glm(r#"{"family": "poison"}"#).unwrap_err().contains("inverse_gaussian"));
    let path: ElasticNetPath =
        serde_json::from_str(r#"{"l1_ratio": 1, "lambdas": [2, 1]}"#).unwrap();
    assert_eq!(path, ElasticNetPath::lasso().lambdas(&[2.0, 1.0]));
}
