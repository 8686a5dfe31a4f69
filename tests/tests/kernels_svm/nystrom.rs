//! Nyström features against the kernel that they stand for.

use statlearn_compute::{flatten, product};
use statlearn_core::{Axis, Compressed};
use statlearn_data::samples;
use statlearn_kernels_svm::faer::Mat;
use statlearn_kernels_svm::*;
use statlearn_linalg_utils::Cholesky;
use statlearn_tests::{assert_all_close, assert_error, normal_mat};

fn inner_products(features: OwnedFeatures) -> Vec<f64> {
    let features = features.to_mat().unwrap();
    flatten(product(features.as_ref(), features.transpose()).as_ref())
}

#[test]
fn inner_products_are_those_of_the_projected_kernel() -> Result<()> {
    let noise = normal_mat(1, 400, 40);
    // One entry in six is stored, so sparse rows stay sparse.
    let x = Mat::from_fn(400, 40, |i, j| (noise[(i, j)] - 1.0).max(0.0));
    let sparse = Compressed::new(&x, Axis::Columns)?;
    for kernel in [Kernel::rbf(), Kernel::laplacian(), Kernel::polynomial(2)] {
        for features in [Features::from(&x), (&sparse).into()] {
            let map = Nystrom::new(110).kernel(kernel.clone()).fit(features)?;
            assert_eq!(map.dimension(), 110);
            let landmarks = Features::from(&x).select(map.landmark_rows())?;
            let between = map.kernel().gram_between(&x, &landmarks)?;
            let inverse = Cholesky::new(map.kernel().gram(&landmarks)?.as_ref()).unwrap().inverse();
            let expected =
                product(product(between.as_ref(), inverse.as_ref()).as_ref(), between.transpose());
            assert_all_close(
                &inner_products(map.transform(features)?),
                &flatten(expected.as_ref()),
                1e-9,
            );
        }
    }
    Ok(())
}

#[test]
fn landmarks_that_add_nothing_are_dropped() -> Result<()> {
    // Quadratics in three variables span ten dimensions.
    let x = normal_mat(1, 200, 3);
    let map = Nystrom::new(50).kernel(Kernel::polynomial(2)).fit(&x)?;
    assert_eq!(map.dimension(), 10);
    assert_all_close(
        &inner_products(map.transform(&x)?),
        &flatten(map.kernel().gram(&x)?.as_ref()),
        1e-10,
    );
    assert_error(Nystrom::new(5).kernel(Kernel::sigmoid()).fit(&x), &["sigmoid", "semidefinite"]);
    Ok(())
}

#[test]
fn with_every_row_a_landmark_the_linear_machine_is_the_kernel_machine() -> Result<()> {
    let iris = samples::iris();
    let is_virginica: Vec<bool> = (0..150).map(|row| row >= 100).collect();
    let exact = Svc::new().tolerance(1e-8).fit(&iris.x, &is_virginica)?;
    let linear = Pipeline::new(Nystrom::new(150), LinearSvc::new().tolerance(1e-11));
    let values = linear.fit(&iris.x, &is_virginica)?.decision_values(iris.x.view())?;
    assert_all_close(
        &flatten(values.as_ref()),
        &flatten(exact.decision_values(&iris.x)?.as_ref()),
        1e-4,
    );
    Ok(())
}
