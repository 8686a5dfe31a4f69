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
