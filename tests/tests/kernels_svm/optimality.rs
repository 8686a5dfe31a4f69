//! The optimality conditions, checked from each model's public parts.

use proptest::prelude::*;
use statlearn_core::{Axis, Compressed};
use statlearn_kernels_svm::faer::Mat;
use statlearn_kernels_svm::*;
use statlearn_tests::{assert_all_close, assert_close, normal, normal_mat};

use crate::kernels::thin;
use crate::only_column;

/// Each β is within its bounds, and only errors beyond ε push it, with all its might.
fn assert_optimal(
    machine: Machine<'_>,
    errors: &[f64],
    bounds: impl Fn(usize) -> (f64, f64),
    epsilon: f64,
    total: f64,
    slack: f64,
) {
    let mut betas = vec![0.0; errors.len()];
    machine
        .support_rows()
        .iter()
        .zip(machine.dual_coefficients())
        .for_each(|(&row, &beta)| betas[row] = beta);
    assert_close(betas.iter().sum(), total, 1e-8);
    for (row, (&beta, &error)) in betas.iter().zip(errors).enumerate() {
        let (lower, upper) = bounds(row);
        assert!((lower..=upper).contains(&beta));
        assert!(
            beta == upper || error <= slack + if beta < 0.0 { -epsilon } else { epsilon },
            "row {row} should rise"
        );
        assert!(
            beta == lower || error >= -slack + if beta > 0.0 { epsilon } else { -epsilon },
            "row {row} should fall"
        );
    }
}

fn check_machines(x: &Mat<f64>, kernel: &Kernel, c: f64, cache_bytes: usize) -> Result<()> {
    let n_rows = x.nrows();
    let weights: Vec<f64> = (0..n_rows).map(|row| [1.0, 2.5, 0.5, 0.0][row % 4]).collect();
    let y: Vec<f64> = normal(7, n_rows)
        .iter()
        .enumerate()
        .map(|(row, z)| (x[(row, 0)] + 0.3 * z).sin())
        .collect();
    let labels: Vec<bool> =
        (0..n_rows).map(|row| if row < 2 { row == 0 } else { y[row] > 0.0 }).collect();
    let data = Data::new(x, &labels).weights(&weights);
    let errors = |target: &dyn Fn(usize) -> f64, fitted: Vec<f64>| {
        (0..n_rows).map(|row| target(row) - fitted[row]).collect::<Vec<_>>()
    };
    let cost = |row: usize| c * weights[row];

    let svc = Svc::new().kernel(kernel.clone()).c(c).cache_bytes(cache_bytes).fit_with(data)?;
    let residuals =
        errors(&|row| if labels[row] { 1.0 } else { -1.0 }, only_column(svc.decision_values(x)?));
    let bounds = |row: usize| if labels[row] { (0.0, cost(row)) } else { (-cost(row), 0.0) };
    assert_optimal(svc.machine()?, &residuals, bounds, 0.0, 0.0, 1e-3);

    let svr = Svr::new()
        .kernel(kernel.clone())
        .c(c)
        .epsilon(0.1)
        .cache_bytes(cache_bytes)
        .fit_with(data.with_y(&y))?;
    assert_optimal(
        svr.machine(),
        &errors(&|row| y[row], svr.predict(x)?),
        |row| (-cost(row), cost(row)),
        0.1,
        0.0,
        1e-3,
    );

    let one_class =
        OneClassSvm::new().kernel(kernel.clone()).nu(0.2).tolerance(1e-5).cache_bytes(cache_bytes);
    let one_class = one_class.fit_with(data.without_y())?;
    let residuals = errors(&|_| 0.0, only_column(one_class.decision_values(x)?));
    assert_optimal(
        one_class.machine(),
        &residuals,
        |row| (0.0, weights[row]),
        0.0,
        0.2 * data.total_weight(),
        1e-3,
    );
    Ok(())
}

/// The objective, computed from the model's decision values.
fn check_linear(x: &Mat<f64>, c: f64, mode: usize) -> Result<()> {
    let y: Vec<bool> = normal(8, x.nrows())
        .iter()
        .enumerate()
        .map(|(row, z)| row == 0 || (row > 1 && x.row(row).sum() > z + 0.5))
        .collect();
    let (loss, power) = [(Loss::Hinge, 1), (Loss::SquaredHinge, 2)][mode % 2];
    let svc =
        LinearSvc::new().c(c).loss(loss).intercept(mode / 2 > 0).penalize_intercept(mode / 2 == 2);
    let mut objectives = Vec::new();
    // Wide sparse rows take coordinate descent, and tall dense ones Newton's method.
    for model in [svc.fit(x, &y)?, svc.fit(&Compressed::new(x, Axis::Rows)?, &y)?] {
        let shortfall = |(value, &positive): (&f64, &bool)| {
            (1.0 - if positive { *value } else { -value }).max(0.0).powi(power)
        };
        let penalty = model.coefficients().squared_norm_l2()
            + f64::from(mode / 2 == 2) * model.intercepts()[0].powi(2);
        objectives.push(
            penalty / 2.0
                + c * only_column(model.decision_values(x)?)
                    .iter()
                    .zip(&y)
                    .map(shortfall)
                    .sum::<f64>(),
        );
        assert_close(model.objectives()[0], objectives[objectives.len() - 1], 1e-10);
    }
    if mode == 2 && x.nrows() < 1000 {
        objectives.push(
            Svc::new()
                .kernel(Kernel::linear())
                .c(c)
                .tolerance(1e-7)
                .fit(x, &y)?
                .machine()?
                .dual_objective(),
        );
    }
    assert_all_close(&objectives, &vec![objectives[0]; objectives.len()], 2e-5);
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn kernel_machines_are_optimal(
        seed: u64, n in 3..500_usize, p in 1..9_usize, form in 0..4_usize, log_c in -2.0..1.5, cache in 13..22,
    ) {
        let kernel = [Kernel::rbf(), Kernel::laplacian(), Kernel::linear(), Kernel::polynomial(2)];
        check_machines(&normal_mat(seed, n, p), &kernel[form], 10_f64.powf(log_c), 1_usize << cache)?;
    }

    #[test]
    fn linear_solvers_agree(
        seed: u64, n in 3..400_usize, p in 1..150_usize, log_c in -3.0..1.5, mode in 0..6_usize,
    ) {
        check_linear(&thin(seed, n, p), 10_f64.powf(log_c), mode)?;
    }
}

#[test]
fn single_precision_filters_leave_large_fits_optimal() -> Result<()> {
    check_machines(&normal_mat(1, 5000, 12), &Kernel::rbf(), 2.0, 1 << 28)
}

#[test]
fn samples_and_reduced_problems_leave_large_linear_fits_optimal() -> Result<()> {
    (0..6).try_for_each(|mode| check_linear(&thin(2, 34_000, 66), 0.01, mode))
}

#[test]
fn linear_fits_cope_with_unscaled_columns() -> Result<()> {
    let cancer = statlearn_data::samples::breast_cancer();
    for c in [1e-6, 1.0, 1e4] {
        let model = LinearSvc::new().c(c).fit_with(cancer.data())?;
        assert!(statlearn_evaluation::accuracy(&cancer.y, &model.predict(&cancer.x)?)? > 0.9);
    }
    Ok(())
}

#[test]
fn linear_fits_of_clustered_rows_reach_a_tight_gap() -> Result<()> {
    for seed in 0..12 {
        let n_rows = 12_000;
        let z = normal_mat(seed, 12_000, 12);
        let x = Mat::from_fn(n_rows, 12, |row, column| {
            z[(row, column)] / 4.0 + if row % 3 == column % 3 { 2.5 } else { 0.0 }
        });
        let noise = normal(seed + 50, n_rows);
        let y: Vec<bool> = (0..n_rows)
            .map(|row| {
                x[(row, 0)] - x[(row, seed as usize % 3 + 5)] > noise[row] * (seed % 4) as f64
            })
            .collect();
        let model = LinearSvc::new().tolerance(1e-9).fit(&x, &y)?;
        assert!(model.report().certificate().is_some_and(|gap| gap <= 1e-9));
    }
    Ok(())
}

#[test]
fn linear_fits_end_at_extreme_costs() -> Result<()> {
    // Separable rows at a cost that amounts to a hard margin; and wide sparse ones at almost none.
    check_linear(&normal_mat(3, 300, 200), 1e4, 2)?;
    check_linear(&thin(4, 20, 4200), 1e-7, 2)
}
