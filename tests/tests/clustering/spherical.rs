//! Spherical k-means against the conditions of its optimum.

use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_core::{Axis, Compressed};
use statlearn_data::samples::digits;
use statlearn_tests::{assert_all_close, assert_close};

use crate::by_rows;

#[test]
fn each_row_has_its_nearest_direction_and_each_direction_is_that_of_its_rows() -> Result<()> {
    let x = digits().x.to_mat()?;
    let unit = Mat::from_fn(1797, 64, |i, j| x[(i, j)] / x.row(i).norm_l2());
    let sparse = Compressed::new(&x, Axis::Columns)?;
    // So many clusters take Yinyang's bounds.
    for (features, k) in [(Features::from(&x), 10), ((&sparse).into(), 10), ((&x).into(), 90)] {
        let model = SphericalKMeans::new(k).restarts(1).tolerance(0.0).fit(features)?;
        let cosines = statlearn_compute::product(unit.as_ref(), model.centers().transpose());
        let mut sums = Mat::<f64>::zeros(k, 64);
        let mut objective = 0.0;
        for (row, cluster) in model.assignments().labels()?.into_iter().enumerate() {
            assert!(cosines.row(row).iter().all(|&other| other <= cosines[(row, cluster)] + 1e-14));
            objective += 1.0 - cosines[(row, cluster)];
            (0..64).for_each(|j| sums[(cluster, j)] += unit[(row, j)]);
        }
        let directions = Mat::from_fn(k, 64, |i, j| sums[(i, j)] / sums.row(i).norm_l2());
        assert_all_close(&by_rows(model.centers()), &by_rows(directions.as_ref()), 1e-12);
        assert_close(model.objective(), objective, 1e-11);
    }
    Ok(())
}

#[test]
fn rows_without_a_direction_are_in_no_cluster() -> Result<()> {
    let model = SphericalKMeans::new(2).fit(&[[1e-200, 0.0], [0.0, 0.0], [0.0, 1e200]])?;
    assert_eq!(model.assignments().trimmed(), [1]);
    assert_eq!(model.predict(&[[3.0, 4.0], [0.0, 0.0]])?.trimmed(), [1]);
    assert_all_close(&model.similarities(&[[3.0, 4.0], [0.0, 0.0]])?, &[0.8, 0.0], 1e-15);
    // Opposite rows have no mean direction, and any center is as good as another.
    assert_close(SphericalKMeans::new(1).fit(&[[1.0], [-1.0]])?.objective(), 2.0, 1e-15);
    Ok(())
}
