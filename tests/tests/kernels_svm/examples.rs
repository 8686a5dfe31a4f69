//! Small problems with known answers, and faults that other libraries have had.

use std::ops::ControlFlow;

use statlearn_core::saved;
use statlearn_data::samples;
use statlearn_kernels_svm::ErrorKind::*;
use statlearn_kernels_svm::*;
use statlearn_tests::{assert_all_close, assert_close, normal, normal_mat};

use crate::{assert_fails, only_column};

const XOR: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];

#[test]
fn a_quadratic_kernel_separates_three_points_with_no_duality_gap() -> Result<()> {
    let x = [[-1.0], [0.0], [1.0]];
    let kernel = Kernel::polynomial(2).gamma(1.0);
    assert_eq!(kernel.gram(&x)?, faer::mat![[4.0, 1.0, 0.0], [1.0, 1.0, 1.0], [0.0, 1.0, 4.0]]);
    let model =
        Svc::new().kernel(kernel.clone()).hard_margin().tolerance(1e-12).fit(&x, &[1, -1, 1])?;
    let machine = model.machine()?;
    assert_eq!(machine.support_rows(), [1, 0, 2]);
    assert_all_close(&machine.multipliers(), &[2.0, 1.0, 1.0], 1e-10);
    assert_all_close(&machine.coefficients()?, &[0.0, 0.0, 2.0], 1e-10);
    assert_all_close(&only_column(model.decision_values(&[[0.0], [3.0]])?), &[-1.0, 17.0], 1e-10);
    assert_eq!(model.predict(&[[-0.71], [0.70], [0.71]])?, [1, -1, 1]);

    let function = KernelFunction::new(
        &kernel,
        model.support_vectors().unwrap(),
        machine.dual_coefficients(),
    )?;
    let figures = [
        function.squared_norm()?,
        machine.squared_norm(),
        machine.primal_objective(),
        machine.dual_objective(),
        machine.intercept(),
    ];
    assert_all_close(&figures, &[4.0, 4.0, 2.0, 2.0, -1.0], 1e-10);
    Ok(())
}

#[test]
fn only_support_vectors_can_be_leave_one_out_errors() -> Result<()> {
    let x = normal_mat(3, 60, 2);
    let y: Vec<bool> = (0..60).map(|row| x.row(row).norm_l2() > 1.1).collect();
    let svc = Svc::new().hard_margin().gamma(0.5).tolerance(1e-9);
    let data = Data::new(&x, &y);
    let model = svc.fit_with(data)?;
    let mut n_errors = 0.0;
    for row in 0..60 {
        let without = svc.fit_with(
            data.select(&(0..60).filter(|&other| other != row).collect::<Vec<_>>())?.view(),
        )?;
        n_errors += f64::from(without.predict(&x)?[row] != y[row]);
        if !model.support_rows().contains(&row) {
            assert_all_close(
                &only_column(without.decision_values(&x)?),
                &only_column(model.decision_values(&x)?),
                1e-6,
            );
        }
    }
    assert_eq!(svc.leave_one_out_error(data)?, n_errors / 60.0);
    assert!(n_errors > 0.0 && n_errors / 60.0 <= model.leave_one_out_bound());
    Ok(())
}

#[test]
fn an_impossible_hard_margin_is_reported() {
    let hard = Svc::new().kernel(Kernel::linear()).hard_margin().max_iterations(1_000_000);
    assert_fails(hard.fit(&XOR, &[0, 0, 1, 1]), Degenerate, "no hard margin");
    assert_fails(
        Svc::new().hard_margin().fit(&[[1.0], [1.0], [2.0]], &[0, 1, 1]),
        Degenerate,
        "no hard margin",
    );
    let x = normal_mat(1, 3000, 5);
    let y: Vec<bool> =
        normal(2, 3000).iter().enumerate().map(|(row, noise)| x[(row, 0)] > 0.05 * noise).collect();
    assert_fails(hard.fit(&x, &y), Degenerate, "no hard margin");
    assert_fails(Svc::new().c(0.0).fit(&XOR, &[0, 0, 1, 1]), InvalidSetting, "hard_margin()");
}

#[test]
fn an_unscaled_column_does_not_make_the_solver_spin() {
    let x = [[0.0, 1e6], [1.0, 1e6], [2.0, 1e6], [3.0, 1e6]];
    let svc = Svc::new().kernel(Kernel::polynomial(3).gamma(1.0));
    let model = svc.fit(&x, &[0, 0, 1, 1]).unwrap();
    assert!(model.report().iterations() < 1000 && model.predict(&x).unwrap() == [0, 0, 1, 1]);
    // Further out, the first column no longer changes the kernel's values at all.
    assert_fails(svc.fit(&x.map(|[a, _]| [a, 1e9]), &[0, 0, 1, 1]), NotConverged, "standardise");
}

#[test]
fn the_likeliest_class_is_the_predicted_one() -> Result<()> {
    let model = Svc::new()
        .calibrated()
        .fit(Features::column(&[0.0, 1.0, 5.0, 6.0, 10.0, 11.0]), &[0, 0, 1, 1, 2, 2])?;
    let grid: Vec<f64> = (0..60).map(|step| f64::from(step) / 5.0).collect();
    let probabilities = model.probabilities(Features::column(&grid))?;
    for (row, class) in model.predict(Features::column(&grid))?.into_iter().enumerate() {
        assert_eq!(probabilities.row(row).max(), Some(probabilities[(row, class)]));
        assert_close(probabilities.row(row).sum(), 1.0, 1e-14);
    }
    Ok(())
}

#[test]
fn calibrated_probabilities_approach_the_true_ones() -> Result<()> {
    // With unit normal classes at −2, 0 and 2, the true probabilities are a softmax.
    let y: Vec<usize> = (0..1800).map(|row| row % 3).collect();
    let x: Vec<f64> =
        normal(4, 1800).iter().zip(&y).map(|(z, &class)| z + 2.0 * class as f64 - 2.0).collect();
    let model = Svc::new().kernel(Kernel::linear()).calibrated().fit(Features::column(&x), &y)?;
    for at in [-2.0, -1.0, 0.0, 0.5, 2.0] {
        let densities = [-2.0, 0.0, 2.0].map(|mean: f64| (-(at - mean).powi(2) / 2.0).exp());
        let fitted: Vec<f64> = model.probabilities(&[[at]])?.row(0).iter().copied().collect();
        assert_all_close(
            &fitted,
            &densities.map(|density| density / densities.iter().sum::<f64>()),
            0.06,
        );
    }
    Ok(())
}

#[test]
fn signs_do_not_depend_on_the_order_of_rows() -> Result<()> {
    for (x, y) in [([[-1.0], [1.0]], [0, 1]), ([[1.0], [-1.0]], [1, 0])] {
        let model = Svc::new().kernel(Kernel::linear()).c(10.0).fit(&x, &y)?;
        assert_eq!(only_column(model.decision_values(&[[0.25]])?), [0.25]);
        assert_eq!(model.machine()?.dual_coefficients(), [-0.5, 0.5]);
    }
    Ok(())
}

#[test]
fn a_kernel_matrix_of_80_gigabytes_fits_through_a_small_cache() -> Result<()> {
    let y: Vec<bool> = (0..100_000).map(|row| row >= 50_000).collect();
    let x: Vec<[f64; 2]> = normal(5, 200_000)
        .chunks(2)
        .zip(&y)
        .map(|(z, &far)| [z[0] + 30.0 * f64::from(far), z[1]])
        .collect();
    assert!(Svc::new().cache_bytes(1 << 20).fit(&x, &y)?.predict(&x)? == y);
    Ok(())
}

#[test]
fn class_weights_are_sample_weights() -> Result<()> {
    let wine = samples::wine();
    let weights: Vec<f64> =
        wine.y.iter().map(|&class| 178.0 / 3.0 / [59.0, 71.0, 48.0][class]).collect();
    let svc = Svc::new().gamma(1e-5).tolerance(1e-10);
    let by_class = svc.clone().balanced(true).fit_with(wine.data())?;
    let by_row = svc.fit_with(wine.data().weights(&weights))?;
    for (a, b) in by_class.machines().zip(by_row.machines()) {
        assert_close(a.2.dual_objective(), b.2.dual_objective(), 1e-10);
    }
    assert_fails(svc.class_weights([1.0, 2.0]).fit_with(wine.data()), Shape, "class_weights");
    Ok(())
}

#[test]
fn saved_models_keep_every_setting() -> Result<()> {
    fn reloaded<M: serde::Serialize + serde::de::DeserializeOwned>(model: &M) -> Result<M> {
        saved::from_bytes(&saved::to_bytes(&saved::from_json::<M>(&saved::to_json(model)?)?)?)
    }
    let y = [0, 0, 1, 1];
    let at = [[0.3, 0.9], [2.0, -1.0]];
    let svc = Svc::new().gamma(0.7).calibrated().fit(&XOR, &y)?;
    assert_eq!(reloaded(svc.svc())?.decision_values(&at)?, svc.svc().decision_values(&at)?);
    assert_eq!(reloaded(&svc)?.probabilities(&at)?, svc.probabilities(&at)?);
    let svr =
        Svr::new().kernel(Kernel::polynomial(3).offset(0.4)).fit(&XOR, &[0.0, 1.0, 2.0, 5.0])?;
    assert_eq!(reloaded(&svr)?.predict(&at)?, svr.predict(&at)?);
    let flat = Svr::new().fit(&XOR, &[3.0; 4])?;
    assert_eq!(reloaded(&flat)?.predict(&at)?, [3.0; 2]);
    let linear = LinearSvc::new().fit(&XOR, &[0, 1, 2, 2])?;
    assert_eq!(reloaded(&linear)?.decision_values(&at)?, linear.decision_values(&at)?);
    let custom = Svc::new().kernel(Kernel::custom(|a, b| a[0] * b[0])).fit(&XOR, &y)?;
    assert_fails(saved::to_json(&custom), SavedModel, "save");
    Ok(())
}

#[test]
fn fits_can_be_cancelled() {
    let (digits, stop) = (samples::digits(), |_: Progress| ControlFlow::Break(()));
    assert_fails(Svc::new().fit_with(digits.data().progress(&stop)), Cancelled, "cancelled");
    assert_fails(LinearSvc::new().fit_with(digits.data().progress(&stop)), Cancelled, "cancelled");
}
