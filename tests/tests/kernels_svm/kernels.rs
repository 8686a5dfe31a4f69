use statlearn_compute::simd::Level;
use statlearn_compute::{flatten, product};
use statlearn_core::{Axis, Compressed};
use statlearn_kernels_svm::ErrorKind::*;
use statlearn_kernels_svm::faer::Mat;
use statlearn_kernels_svm::*;
use statlearn_tests::{assert_all_close, normal_mat};

use crate::{assert_fails, only_column};

/// About one entry in seven is not 0.
pub fn thin(seed: u64, n_rows: usize, n_columns: usize) -> Mat<f64> {
    let z = normal_mat(seed, n_rows, n_columns);
    Mat::from_fn(n_rows, n_columns, |row, column| {
        Some(z[(row, column)]).filter(|z| z.abs() > 1.45).unwrap_or(0.0)
    })
}

type Formula = fn(&[f64], &[f64]) -> f64;

fn sum(a: &[f64], b: &[f64], term: fn(f64, f64) -> f64) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| term(a, b)).sum()
}

#[test]
fn gram_matrices_follow_their_formulas_in_every_layout() -> Result<()> {
    let kernels: [(Kernel, Formula); 5] = [
        (Kernel::linear(), |a, b| sum(a, b, |a, b| a * b)),
        (Kernel::polynomial(5).gamma(0.1).offset(0.5), |a, b| {
            (0.1 * sum(a, b, |a, b| a * b) + 0.5).powi(5)
        }),
        (Kernel::rbf().gamma(0.1), |a, b| (-0.1 * sum(a, b, |a, b| (a - b) * (a - b))).exp()),
        (Kernel::laplacian().gamma(0.1), |a, b| (-0.1 * sum(a, b, |a, b| (a - b).abs())).exp()),
        (Kernel::sigmoid().gamma(0.1).offset(-0.2), |a, b| {
            (0.1 * sum(a, b, |a, b| a * b) - 0.2).tanh()
        }),
    ];
    // With a distant pair of rows, expanded squares would cancel.
    for far in [0.0, 1e7] {
        let mut a = thin(1, 301, 13);
        let mut b = thin(2, 55, 13);
        (a[(0, 0)], b[(0, 0)]) = (far, far + 1.0);
        let sparse_a = Compressed::new(&a, Axis::Columns)?;
        let sparse_b = Compressed::new(&b, Axis::Rows)?;
        for (kernel, formula) in &kernels {
            let row = |x: &Mat<f64>, row: usize| x.row(row).iter().copied().collect::<Vec<_>>();
            let expected: Vec<f64> =
                (0..301 * 55).map(|at| formula(&row(&a, at % 301), &row(&b, at / 301))).collect();
            let check = |gram: Mat<f64>| assert_all_close(&flatten(gram.as_ref()), &expected, 1e-9);
            Level::available()
                .iter()
                .try_for_each(|level| level.run(|| kernel.gram_between(&a, &b)).map(check))?;
            check(kernel.gram_between(&sparse_a, &sparse_b)?);
            check(kernel.gram_between(&a, &sparse_b)?);
            check(Kernel::custom(*formula).gram_between(&a, &b)?);
        }
    }
    assert_all_close(
        &[Kernel::rbf().gamma(1.0).gram(&[[20000_f32], [20001.0]])?[(0, 1)].ln()],
        &[-1.0],
        1e-14,
    );
    Ok(())
}

#[test]
fn the_polynomial_map_reproduces_its_kernel() -> Result<()> {
    let x = thin(3, 30, 6);
    for (degree, offset, dimension) in [(1, 1.0, 7), (2, 0.0, 21), (3, 2.0, 84), (5, 0.5, 462)] {
        let map = PolynomialFeatures::new(degree).offset(offset).fit(&x)?;
        let mapped = map.transform(&x)?.to_mat()?;
        assert_eq!((map.dimension(), mapped.ncols()), (dimension, dimension));
        let gram = product(mapped.as_ref(), mapped.transpose());
        assert_all_close(&flatten(gram.as_ref()), &flatten(map.kernel().gram(&x)?.as_ref()), 1e-12);
        let sparse = map.transform(&Compressed::new(&x, Axis::Rows)?)?;
        assert!(sparse.view().is_sparse() && sparse.to_mat()? == mapped);
    }
    assert_fails(PolynomialMap::new(1000, 10, 1.0, 1.0), TooLarge, "columns");
    Ok(())
}

#[test]
fn one_kernel_gives_one_classifier_however_it_is_supplied() -> Result<()> {
    let x = thin(4, 400, 8);
    let new = thin(5, 9, 8);
    let y: Vec<bool> = (0..400).map(|row| x.row(row).norm_l2() > 2.0).collect();
    let kernel = Kernel::polynomial(2).gamma(0.25);
    let svc = Svc::new().tolerance(1e-9);
    let with = |kernel: Kernel| svc.clone().kernel(kernel);
    let expected = only_column(with(kernel.clone()).fit(&x, &y)?.decision_values(&new)?);
    let check = |values: Mat<f64>| assert_all_close(&only_column(values), &expected, 1e-6);
    check(
        with(kernel.clone())
            .fit(&Compressed::new(&x, Axis::Columns)?, &y)?
            .decision_values(&new)?,
    );
    check(
        with(Kernel::precomputed())
            .fit(&kernel.gram(&x)?, &y)?
            .decision_values(&kernel.gram_between(&new, &x)?)?,
    );
    check(
        with(Kernel::custom(|a, b| (0.25 * sum(a, b, |a, b| a * b) + 1.0).powi(2)))
            .fit(&x, &y)?
            .decision_values(&new)?,
    );
    let mapped = Pipeline::new(PolynomialFeatures::new(2).gamma(0.25), with(Kernel::linear()))
        .fit(&x, &y)?;
    check(mapped.decision_values(&new)?);

    assert_fails(
        with(Kernel::precomputed()).fit(&[[1.0, 0.5], [0.0, 1.0]], &[0, 1]),
        InvalidData,
        "symmetric",
    );
    assert_fails(with(Kernel::custom(|_, _| f64::NAN)).fit(&x, &y), Numerical, "custom kernel");
    assert_fails(with(Kernel::linear()).gamma(1.0).fit(&x, &y), InvalidSetting, "gamma");
    Ok(())
}
