use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use statlearn_compute::flatten;
use statlearn_decomposition::*;
use statlearn_tests::{assert_all_close, assert_close};

const CLOUD: [[f64; 2]; 6] =
    [[2.0, 2.0], [1.0, 1.0], [-1.0, -1.0], [-2.0, -2.0], [1.0, -1.0], [-1.0, 1.0]];

fn values(features: Result<OwnedFeatures>) -> Vec<f64> {
    flatten(features.unwrap().to_mat().unwrap().as_ref())
}

#[test]
fn an_almost_flat_cloud_keeps_one_component() {
    let mut moments = Moments::new();
    moments.add_unlabeled(Data::unlabeled(&CLOUD)).unwrap();
    assert_all_close(
        &flatten(moments.covariance().unwrap().as_ref()),
        &[2.4, 1.6, 1.6, 2.4],
        1e-15,
    );
    let both = Pca::all().fit(&CLOUD).unwrap();
    assert_all_close(both.mean(), &[0.0, 0.0], 1e-15);
    assert_all_close(both.variances(), &[4.0, 0.8], 1e-14);
    assert_all_close(
        &flatten(both.axes()),
        &[1.0, 1.0, 1.0, -1.0].map(|sign| sign * FRAC_1_SQRT_2),
        1e-14,
    );
    assert_all_close(&both.cumulative_ratios(), &[5.0 / 6.0, 1.0], 1e-14);

    let one = Pca::keeping_variance(0.8).fit(&CLOUD).unwrap();
    assert_all_close(
        &values(one.transform(&CLOUD)),
        &[2.0, 1.0, -1.0, -2.0, 0.0, 0.0].map(|a| a * SQRT_2),
        1e-14,
    );
    assert_all_close(&flatten(one.loadings().as_ref()), &[SQRT_2; 2], 1e-14);
    assert_all_close(&values(one.reconstruct(&[[3.0, 1.0]])), &[2.0, 2.0], 1e-14);
    assert_all_close(
        &one.reconstruction_errors(&CLOUD).unwrap(),
        &[0.0, 0.0, 0.0, 0.0, 2.0, 2.0],
        1e-14,
    );
    assert_close(one.mean_reconstruction_error(&CLOUD).unwrap(), 2.0 / 3.0, 1e-14);
}

#[test]
fn ratios_are_of_the_whole_variance() {
    let pca = Pca::new(1).fit(&[[-1.0, 0.0], [1.0, 0.0], [0.0, 0.5], [0.0, -0.5]]).unwrap();
    assert_all_close(&[pca.variances()[0], pca.variance_ratios()[0]], &[2.0 / 3.0, 0.8], 1e-15);
}

#[test]
fn whitening_leaves_rounding_noise_at_zero() {
    let x = [[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]];
    let scores = values(Pca::new(2).whiten(true).fit(&x).unwrap().transform(&x));
    assert_all_close(&scores[..3], &[-1.0, 0.0, 1.0], 1e-14);
    assert_eq!(scores[3..], [0.0; 3]);
    let single = x.map(|row| row.map(|value| value as f32));
    assert_eq!(
        values(Pca::new(2).whiten(true).fit(&single).unwrap().transform(&single))[3..],
        [0.0; 3]
    );
}

#[test]
fn single_precision_points_far_from_zero_keep_their_distance() {
    let x = [[20000.0_f32], [20001.0]];
    assert_eq!(Pca::new(1).fit(&x).unwrap().variances(), [0.5]);
    assert_eq!(Standardize::new().fit(&x).unwrap().scales(), [0.5]);
}

#[test]
fn all_components_give_the_rows_back() {
    let x = [
        [1.0, 200.0, -3.0],
        [2.0, 100.0, 0.0],
        [4.0, 700.0, 1.0],
        [0.0, 300.0, 5.0],
        [3.0, 0.0, 2.0],
    ];
    let expected = values(Features::from(&x).to_dense());
    assert_all_close(
        &values(Pca::all().standardize(true).whiten(true).fit(&x).unwrap().reconstruct(&x)),
        &expected,
        1e-12,
    );
    let svd = TruncatedSvd::new(3).fit(&x).unwrap();
    assert_all_close(&values(svd.inverse_transform(&svd.transform(&x).unwrap())), &expected, 1e-12);
}
