//! What the models have in common: their inputs, decision values and printed forms.

use std::fmt::{Debug, Display};

use ndarray::{Array1, array};
use statlearn_data::samples;
use statlearn_kernels_svm::*;
use statlearn_tests::{assert_all_close, normal, normal_mat};

#[test]
fn svr_takes_counts_and_arrays_as_y() -> Result<()> {
    let x = [[0.0], [1.0], [2.0]];
    let svr = Svr::new().kernel(Kernel::linear()).c(100.0).epsilon(0.5);
    let table = array![[0_i64, 9], [2, 9], [4, 9]];
    for model in [
        svr.fit(&x, &[0_u32, 2, 4])?,
        svr.fit(&x, &Array1::from(vec![0.0_f32, 2.0, 4.0]))?,
        svr.fit(&x, &table.column(0))?,
    ] {
        // The flattest line within 0.5 of each point is 0.5 + 1.5x.
        assert_all_close(&model.predict(&[[4.0]])?, &[6.5], 1e-9);
    }
    Ok(())
}

#[test]
fn pipelines_have_a_decision_value_for_each_function() -> Result<()> {
    fn shape(model: &impl DecisionValues, x: Features<'_>) -> Result<(usize, usize)> {
        Ok(model.decision_values(x)?.shape())
    }
    let x = normal_mat(1, 40, 3);
    let y: Vec<usize> = (0..40).map(|row| row % 4).collect();
    let svc = Pipeline::new(Standardize::new(), Svc::new()).fit(&x, &y)?;
    let linear = Pipeline::new(Standardize::new(), LinearSvc::new()).fit(&x, &y)?;
    let one_class = Pipeline::new(Standardize::new(), OneClassSvm::new()).fit(&x, &y)?;
    assert_eq!(shape(&svc, (&x).into())?, (40, 6));
    assert_eq!(shape(&linear, (&x).into())?, (40, 4));
    assert_eq!(shape(&one_class, (&x).into())?, (40, 1));
    Ok(())
}

#[test]
fn printed_models_are_short_whatever_the_data() -> Result<()> {
    fn check(model: impl Debug + Display, start: &str) {
        let line = model.to_string();
        assert!(line.starts_with(start) && line.len() < 120, "{line}");
        assert!(format!("{model:?}").len() < 3000, "{start}");
    }
    let digits = samples::digits();
    let rows = digits.data().select(&Vec::from_iter(0..400))?;
    let data = rows.view();
    let x = data.x();
    let svc = Svc::new().calibrated().fit_with(data)?;
    check(svc.svc(), "support vector classifier: 10 classes, 64 features");
    check(&svc, "calibrated support vector classifier: 10 classes, 64 features");
    check(
        LinearSvc::new().fit_with(data)?,
        "linear support vector classifier: 10 classes, 64 features",
    );
    check(OneClassSvm::new().fit(x)?, "one-class SVM: 64 features");
    check(PolynomialFeatures::new(2).fit(x)?, "polynomial map: 64 features to 2145");
    check(KernelFunction::new(&Kernel::rbf(), x, &normal(1, 400))?, "kernel function: 400 terms");
    let svr = Svr::new().fit(x, &normal(1, 400))?;
    assert!(format!("{:?}", svr.machine()).len() < 3000);
    check(svr, "support vector regression: 64 features");
    Ok(())
}

#[test]
fn a_config_file_gives_what_the_builders_give() {
    fn check<E: serde::de::DeserializeOwned + Debug>(json: &str, built: E) {
        assert_eq!(format!("{:?}", serde_json::from_str::<E>(json).unwrap()), format!("{built:?}"));
    }
    let cubic = Kernel::polynomial(3).offset(0.0);
    check(
        r#"{"kernel": {"polynomial": {"degree": 3, "offset": 0}}, "gamma": 2, "hard_margin": true}"#,
        Svc::new().kernel(cubic).gamma(2.0).hard_margin(),
    );
    check(r#"{"svc": {"c": 3}, "folds": 4}"#, Svc::new().c(3.0).calibrated().folds(4));
    check(
        r#"{"kernel": "linear", "epsilon": 1}"#,
        Svr::new().kernel(Kernel::linear()).epsilon(1.0),
    );
    check(
        r#"{"loss": "squared_hinge", "class_weights": [1, 2]}"#,
        LinearSvc::new().loss(Loss::SquaredHinge).class_weights([1.0, 2.0]),
    );
    check(r#"{"degree": 2, "plain": true}"#, PolynomialFeatures::plain(2));
    assert!(serde_json::from_str::<OneClassSvm>(r#"{"mu": 0.1}"#).is_err());
}

#[test]
fn plain_monomials_are_what_their_names_say() -> Result<()> {
    let names = Names::new(["2", "3", "0", "7"]);
    let x = Features::from(&[[2.0, 3.0, 0.0, 7.0]; 2]).names(&names);
    let sparse = statlearn::Compressed::new(x, statlearn::Axis::Columns)?;
    let power = |factor: &str| {
        let (base, exponent) = factor.split_once('^').unwrap_or((factor, "1"));
        base.parse::<f64>().unwrap().powi(exponent.parse().unwrap())
    };
    let map = PolynomialFeatures::plain(3).fit(x)?;
    assert_eq!(map.dimension(), 4 + 10 + 20);
    for mapped in [map.transform(x)?, map.transform(&sparse)?] {
        for (column, name) in mapped.names().columns().unwrap().iter().enumerate() {
            assert_eq!(mapped.get(1, column), Some(name.split('*').map(power).product()), "{name}");
        }
    }
    assert!(PolynomialFeatures::plain(2).gamma(2.0).fit(x).is_err());
    Ok(())
}

#[test]
fn a_linear_model_of_mostly_zeros_saves_small() -> Result<()> {
    let mut weights = vec![0.0; 100_000];
    weights[77_777] = -1.5;
    let bytes =
        saved::to_bytes(&LinearSvcModel::new(vec![0, 1], Features::row(&weights), &[1.0])?)?;
    assert!(bytes.len() < 200, "{}", bytes.len());
    let loaded: LinearSvcModel<i32> = saved::from_bytes(&bytes)?;
    assert!(loaded.coefficients().row(0).iter().eq(&weights));
    Ok(())
}
