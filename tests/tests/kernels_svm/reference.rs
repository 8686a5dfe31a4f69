//! Against LIBSVM and LIBLINEAR.

use serde_json::Value;
use statlearn_data::samples;
use statlearn_kernels_svm::*;
use statlearn_linalg_utils::Standardize;
use statlearn_tests::{assert_all_close, assert_close, numbers};

use crate::only_column;

fn stored(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../../reference/kernels_svm.json")).unwrap()[name]
        .take()
}

/// Calls `check(case, data, c)` for each case of a family.
fn for_each_case(
    family: &str,
    check: impl Fn(&Value, Data<'_, bool>, f64) -> Result<()>,
) -> Result<()> {
    stored(family).as_array().unwrap().iter().try_for_each(|case| {
        let [x, y, weights, c] = ["x", "y", "w", "c"].map(|name| numbers(&case[name]));
        let labels: Vec<bool> = y.iter().map(|&label| label == 1.0).collect();
        check(
            case,
            Data::new(Features::row_major(&x, x.len() / y.len())?, &labels).weights(&weights),
            c[0],
        )
    })
}

#[test]
fn all_three_machines_match_libsvm() -> Result<()> {
    for_each_case("machines", |case, data, c| {
        let gamma = numbers(&case["gamma"])[0];
        let kernel = match case["kernel"].as_str().unwrap() {
            "rbf" => Kernel::rbf().gamma(gamma),
            "poly" => Kernel::polynomial(3).gamma(gamma),
            "laplacian" => Kernel::laplacian().gamma(gamma),
            _ => Kernel::linear(),
        };
        // LIBSVM rounds its kernel to f32, so it falls short of the optimum, and the shortfall
        // bounds how far its function is off. The intercept need not be unique, and is left out.
        let largest = kernel.gram(data.x())?.norm_max();
        let check = |name: &str, machine: Machine<'_>, values: Vec<f64>| {
            let (dual, expected) =
                (numbers(&case[name]["dual"])[0], numbers(&case[name]["values"]));
            assert!(
                machine.dual_objective() >= dual - 1e-7 * dual.abs().max(1.0),
                "{name} in {case}"
            );
            assert_close(machine.dual_objective(), dual, 1e-4);
            assert_close(machine.primal_objective(), machine.dual_objective(), 1e-5);
            assert_all_close(
                &values.iter().map(|value| value - machine.intercept()).collect::<Vec<_>>(),
                &expected,
                1e-5 + (2.0 * (machine.dual_objective() - dual).abs() * largest).sqrt(),
            );
        };
        let svc = Svc::new().kernel(kernel.clone()).c(c).tolerance(1e-8).fit_with(data)?;
        check("svc", svc.machine()?, only_column(svc.decision_values(data.x())?));
        let svr = Svr::new().kernel(kernel.clone()).c(c).epsilon(0.3).tolerance(1e-9);
        let svr = svr.fit_with(data.with_y(&numbers(&case["targets"])))?;
        check("svr", svr.machine(), svr.predict(data.x())?);
        let one_class = OneClassSvm::new()
            .kernel(kernel)
            .nu(0.37)
            .tolerance(1e-10)
            .fit_with(data.without_y())?;
        check("one_class", one_class.machine(), only_column(one_class.decision_values(data.x())?));
        Ok(())
    })
}

#[test]
fn linear_objectives_match_liblinear_and_the_kernel_machine() -> Result<()> {
    for_each_case("linear", |case, data, c| {
        let svc = LinearSvc::new().c(c).tolerance(1e-9);
        for (name, loss) in [("hinge", Loss::Hinge), ("squared_hinge", Loss::SquaredHinge)] {
            let model = svc.clone().loss(loss).penalize_intercept(true).fit_with(data)?;
            assert_all_close(model.objectives(), &numbers(&case[name]), 1e-7);
        }
        let by_smo = Svc::new().kernel(Kernel::linear()).c(c).tolerance(1e-9).fit_with(data)?;
        assert_all_close(
            svc.fit_with(data)?.objectives(),
            &[by_smo.machine()?.dual_objective()],
            1e-8,
        );
        Ok(())
    })
}

#[test]
fn ten_classes_of_digits_match_libsvm() -> Result<()> {
    let (digits, expected) = (samples::digits(), stored("digits"));
    let x = digits.x.as_mat::<f64>().unwrap();
    // The pairs share one matrix in the large cache, and compute their own in the small.
    for cache_bytes in [1 << 28, 1 << 16] {
        let svc = Svc::new().c(10.0).gamma(0.001).tolerance(1e-7).cache_bytes(cache_bytes);
        let model = svc.fit(x.subrows(0, 1000), &digits.y[..1000])?;
        let values = model.decision_values(x.subrows(1000, 3))?;
        assert_all_close(
            &statlearn_compute::flatten(values.transpose()),
            &numbers(&expected["values"]),
            1e-5,
        );
        let labels: Vec<f64> =
            model.predict(x.subrows(1000, 797))?.iter().map(|&digit| digit as f64).collect();
        assert_eq!(labels, numbers(&expected["labels"]));
    }
    Ok(())
}

#[test]
fn breast_cancer_matches_libsvm_with_the_default_gamma_and_a_sigmoid() -> Result<()> {
    let cancer = samples::breast_cancer();
    for (name, kernel) in
        [("rbf", Kernel::rbf()), ("sigmoid", Kernel::sigmoid().gamma(0.001).offset(-1.0))]
    {
        let model = Pipeline::new(Standardize::new(), Svc::new().kernel(kernel).tolerance(1e-8))
            .fit_with(cancer.data())?;
        let values = only_column(model.decision_values(&cancer.x)?);
        assert_all_close(&values[..40], &numbers(&stored(name)["values"]), 1e-5);
        assert_eq!(model.last().support_rows().len(), stored(name)["n_support"]);
    }
    Ok(())
}

#[test]
fn leave_one_out_matches_cold_refits_by_libsvm() -> Result<()> {
    let error =
        Svc::new().c(0.3).gamma(0.2).tolerance(1e-8).leave_one_out_error(samples::iris().data())?;
    assert_all_close(&[error], &numbers(&stored("iris")["leave_one_out"]), 1e-12);
    Ok(())
}
