//! Wild values and unscaled columns, under default settings.

use statlearn_core::{Axis, Compressed, saved};
use statlearn_evaluation::{accuracy, rmse};
use statlearn_kernels_svm::faer::Mat;
use statlearn_kernels_svm::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

use crate::{assert_fails, only_column};

/// y = sin x₀ + x₁/2, with noise of standard deviation 0.1.
fn waves() -> (Mat<f64>, Vec<f64>) {
    let x = normal_mat(1, 1000, 3);
    let noise = normal(2, 1000);
    let y = (0..1000).map(|i| x[(i, 0)].sin() + x[(i, 1)] / 2.0 + 0.1 * noise[i]).collect();
    (x, y)
}

fn signs(y: &[f64]) -> Vec<bool> {
    y.iter().map(|&value| value > 0.0).collect()
}

/// Columns in these units and away from 0, and a noisy linear response.
fn in_units(n: usize, units: &[f64]) -> (Mat<f64>, Vec<f64>) {
    let z = normal_mat(3, n, units.len());
    let noise = normal(4, n);
    let x = Mat::from_fn(n, units.len(), |i, j| units[j] * (z[(i, j)] + 3.0));
    (x, (0..n).map(|i| z.row(i).sum() + noise[i]).collect())
}

#[test]
fn one_wild_target_does_not_loosen_the_tolerance() -> Result<()> {
    let (x, clean) = waves();
    for wild in [999_999.0, -1e18] {
        let mut y = clean.clone();
        y[0] = wild;
        assert!(rmse(&clean, &Svr::new().fit(&x, &y)?.predict(&x)?)? < 0.11);
    }
    // Where all other targets are equal, f stays within ε of them.
    let mut y = vec![0.0; 1000];
    y[0] = 999_999.0;
    let fitted = Svr::new().fit(&x, &y)?.predict(&x)?;
    assert!(fitted[1..].iter().all(|value| value.abs() < 0.11));
    Ok(())
}

#[test]
fn targets_in_small_units_are_fitted_down_to_their_noise() -> Result<()> {
    let (x, clean) = waves();
    for (unit, first) in [(1e-2, 0.0), (1e-9, 0.0), (1e-2, 999_999.0)] {
        let mut y = Vec::from_iter(clean.iter().map(|value| unit * value));
        y[0] = first;
        let fitted = Svr::new().fit(&x, &y)?.predict(&x)?;
        assert!(rmse(&y[1..], &fitted[1..])? < 0.11 * unit);
    }
    Ok(())
}

#[test]
fn wild_values_do_not_set_gamma() -> Result<()> {
    let (clean, y) = waves();
    let mut x = clean.clone();
    x[(0, 0)] = 999_999.0;
    x[(1, 2)] = -1e12;
    let others = clean.subrows(2, 998);
    let variance =
        |j: usize| others.col(j).squared_norm_l2() / 998.0 - (others.col(j).sum() / 998.0).powi(2);
    let model = Svr::new().fit(&x, &y)?;
    assert_close(
        model.kernel().gamma_value().unwrap(),
        1.0 / (0..3).map(variance).sum::<f64>(),
        1e-12,
    );
    assert!(rmse(&y, &model.predict(&clean)?)? < 0.11);

    let labels = signs(&y);
    let sparse = Compressed::new(&x, Axis::Rows)?;
    for kernel in [Kernel::rbf(), Kernel::laplacian()] {
        let model = Svc::new().kernel(kernel).fit(&sparse, &labels)?;
        assert!(accuracy(&labels, &model.predict(&clean)?)? > 0.95);
    }
    let inside = OneClassSvm::new().nu(0.1).fit(&x)?.predict(&clean)?;
    assert_close(inside.iter().filter(|&&is_inside| is_inside).count() as f64, 900.0, 0.02);
    Ok(())
}

#[test]
fn one_wild_row_does_not_flatten_the_probabilities() -> Result<()> {
    let (clean, y) = waves();
    let mut x = clean.clone();
    let mut labels = signs(&y);
    x[(0, 0)] = 1e6;
    labels[0] = true;
    let model = Svc::new().kernel(Kernel::linear()).calibrated().fit(&x, &labels)?;
    let probabilities = model.probabilities(&[[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]])?;
    assert!(probabilities[(0, 1)] < 0.01 && probabilities[(1, 1)] > 0.99);
    Ok(())
}

/// ½‖w‖² plus the losses, from the model's own coefficients and decision values.
fn objective(machine: Machine<'_>, losses: impl Iterator<Item = f64>) -> Result<f64> {
    let squared_norm: f64 = machine.coefficients()?.iter().map(|w| w * w).sum();
    Ok(squared_norm / 2.0 + losses.map(|loss| loss.max(0.0)).sum::<f64>())
}

#[test]
fn the_linear_kernel_classifies_unscaled_columns() -> Result<()> {
    // Like the Pima diabetes data; with a population; with an identifier.
    for units in [[3.0, 30.0, 115.0, 0.3], [1.0, 1e7, 3e6, 0.5], [1e12, 1.0, 300.0, 0.01]] {
        let (x, y) = in_units(1200, &units);
        let labels = signs(&y);
        let svc = Svc::new().kernel(Kernel::linear());
        let model = svc.fit(&x, &labels)?;
        let values = only_column(model.decision_values(&x)?);
        let losses = values.iter().zip(&y).map(|(value, y)| 1.0 - value * y.signum());
        // Units above 1e4 change the optimum by under 1e-8 of it, and keep Newton's method accurate.
        let tamer = in_units(1200, &units.map(|unit| unit.min(1e4))).0;
        let optimum = LinearSvc::new().tolerance(1e-7).fit(&tamer, &labels)?.objectives()[0];
        assert_close(objective(model.machine()?, losses)?, optimum, 1e-4);

        let loaded: SvcModel<bool> = saved::from_bytes(&saved::to_bytes(&model)?)?;
        assert_eq!(only_column(loaded.decision_values(&x)?), values);
        assert!(accuracy(&labels, &svc.calibrated().fit(&x, &labels)?.predict(&x)?)? > 0.75);
    }
    Ok(())
}

#[test]
fn the_linear_kernel_regresses_on_unscaled_columns() -> Result<()> {
    // Like state.x77; with a column in currency.
    for units in [[4500.0, 600.0, 0.6, 85_000.0], [1e10, 1.0, 1e6, 20.0]] {
        let (x, y) = in_units(50, &units);
        let model = Svr::new().kernel(Kernel::linear()).fit(&x, &y)?;
        let fitted = model.predict(&x)?;
        let losses = fitted.iter().zip(&y).map(|(fitted, y)| (y - fitted).abs() - 0.1);
        assert_close(objective(model.machine(), losses)?, model.machine().dual_objective(), 1e-5);
    }
    Ok(())
}

#[test]
fn a_value_that_rounding_cannot_bear_is_named() {
    let (mut x, y) = waves();
    x[(7, 1)] = 1e9;
    let result = Svr::new().kernel(Kernel::polynomial(3)).fit(&x, &y);
    assert_fails(result, ErrorKind::NotConverged, "1.0e9 in column 1, at row 7");
}

#[test]
fn small_problems_end_exactly() -> Result<()> {
    let svc = Svc::new().kernel(Kernel::polynomial(2).gamma(1.0)).hard_margin();
    let model = svc.fit(&[[-1.0], [0.0], [1.0]], &[1, -1, 1])?;
    assert_all_close(&model.machine()?.multipliers(), &[2.0, 1.0, 1.0], 1e-14);
    assert_close(model.machine()?.intercept(), -1.0, 1e-14);

    let (x, y) = in_units(60, &[1.0; 3]);
    let svc = Svc::new().fit(&x, &signs(&y))?;
    let svr = Svr::new().fit(&x, &y)?;
    let one_class = OneClassSvm::new().fit(&x)?;
    for machine in [svc.machine()?, svr.machine(), one_class.machine()] {
        assert_close(machine.primal_objective(), machine.dual_objective(), 1e-12);
    }
    Ok(())
}

#[test]
fn large_columns_beside_sparse_indicators_take_few_passes() -> Result<()> {
    const LEVELS: usize = 411;
    let draws = normal_mat(5, 8000, 13);
    let effects = normal(6, 10 * LEVELS);
    let uniform =
        |row: usize, j: usize, count: usize| (draws[(row, j)].abs() * 1e6) as usize % count;
    for n_large in [1, 2] {
        let mut x = Compressed::empty(Axis::Rows, 10 * LEVELS + 2)?;
        let mut labels = Vec::new();
        for row in 0..8000 {
            let mut line: Vec<_> =
                (0..10).map(|j| (j * LEVELS + uniform(row, j, LEVELS), 1.0)).collect();
            let effect: f64 = line.iter().map(|entry| effects[entry.0] / 2.0).sum();
            let age = 18.0 + uniform(row, 10, 72) as f64;
            let income = 1000.0 * (age + uniform(row, 11, 50) as f64);
            line.extend(&[(10 * LEVELS, age), (10 * LEVELS + 1, income)][..n_large]);
            x.push_line(line)?;
            labels.push(effect + (age - 53.0) / 20.0 + draws[(row, 12)] > 0.0);
        }
        let svc = LinearSvc::new().max_iterations(3000);
        let squared = svc.clone().loss(Loss::SquaredHinge).penalize_intercept(true);
        for svc in [svc.clone(), svc.intercept(false), squared] {
            assert!(accuracy(&labels, &svc.fit(&x, &labels)?.predict(&x)?)? > 0.95);
        }
    }
    Ok(())
}

#[test]
fn separable_rows_in_large_units_give_the_widest_margin() -> Result<()> {
    for unit in [1e4, 1e7, 1e10] {
        let x = [-3.1, -1.3, -0.7, 1.1, 1.9, 4.3].map(|value| [value * unit]);
        let model = LinearSvc::new().fit(&x, &[0, 0, 0, 1, 1, 1])?;
        assert_relative(&[model.coefficients()[(0, 0)]], &[2.0 / 1.8 / unit], 1e-5);
    }
    Ok(())
}

#[test]
fn one_class_decisions_are_proportional_to_the_weights_however_tiny() -> Result<()> {
    let x = normal_mat(1, 90, 4);
    let svm = OneClassSvm::new().tolerance(1e-8).max_iterations(10_000);
    let with_weight = |weight: f64| svm.fit_with(Data::unlabeled(&x).weights(&[weight; 90]));
    let expected = only_column(with_weight(1.0)?.decision_values(&x)?);
    for weight in [1e-300, 1e-160, 1e100] {
        let values = only_column(with_weight(weight)?.decision_values(&x)?);
        assert_all_close(&Vec::from_iter(values.iter().map(|f| f / weight)), &expected, 1e-6);
    }
    assert_fails(with_weight(1e300), ErrorKind::Numerical, "the weights are so large");
    Ok(())
}
