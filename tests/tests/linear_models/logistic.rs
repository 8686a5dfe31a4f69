use statlearn_compute::flatten;
use statlearn_data::samples;
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, normal, normal_mat, numbers};

use crate::reference;

const X: [f64; 5] = [0.0, 1.0, 2.0, 3.0, 4.0];
const Y: [u8; 5] = [0, 0, 1, 0, 1];

fn probabilities<L: Label>(model: Result<LogisticModel<L>>) -> Vec<f64> {
    flatten(model.unwrap().probabilities(Features::column(&X)).unwrap().as_ref())
}

#[test]
fn the_order_of_the_rows_does_not_pick_the_positive_class() {
    let reversed = Logistic::new().fit(&[[4.0], [3.0], [2.0], [1.0], [0.0]], &[1, 0, 1, 0, 0]);
    assert_all_close(
        &probabilities(reversed),
        &probabilities(Logistic::new().fit(Features::column(&X), &Y)),
        1e-12,
    );
}

#[test]
fn softmax_on_two_classes_is_logistic_regression() {
    let softmax = Logistic::new().multinomial(true).fit(Features::column(&X), &Y);
    assert_all_close(
        &probabilities(softmax),
        &probabilities(Logistic::new().fit(Features::column(&X), &Y)),
        1e-10,
    );
}

#[test]
fn the_intercept_is_not_penalised() {
    let model =
        Logistic::new().l2(1e12).fit(&[[1.0], [2.0], [3.0], [4.0], [5.0]], &[0, 0, 1, 0, 0]);
    assert_close(model.unwrap().positive_probabilities(&[[3.0]]).unwrap()[0], 0.2, 1e-12);
}

#[test]
fn balanced_classes_and_thresholds_move_the_prediction() {
    let flat = Logistic::new().l2(1e12);
    assert_all_close(
        &probabilities(flat.clone().balanced(true).fit(Features::column(&X), &Y)),
        &[0.5; 10],
        1e-10,
    );
    let predicted = |threshold| {
        flat.clone().threshold(threshold).fit(Features::column(&X), &Y).unwrap().predict(&[[0.0]])
    };
    assert_eq!((predicted(0.39).unwrap()[0], predicted(0.41).unwrap()[0]), (1, 0));
}

#[track_caller]
fn assert_separated<'a, L: Label + std::fmt::Debug>(x: impl Into<Features<'a>> + Copy, y: &'a [L]) {
    let error = Logistic::new().fit(x, y).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Separation && error.to_string().contains("penalty"),
        "{error}"
    );
    assert!(Logistic::new().l2(1.0).fit(x, y).unwrap().report().converged());
}

#[test]
fn full_and_partial_separation_are_errors() {
    assert_separated(&[[1.0], [2.0], [3.0], [4.0]], &[0, 0, 1, 1]);
    assert_separated(&[[1.0], [2.0], [2.0], [3.0]], &[0, 0, 1, 1]);
    assert_separated(&[[1.0], [2.0], [2.0], [3.0]].map(|[x]| [x + 1e9]), &[0, 0, 1, 1]);
    let (cancer, iris) = (samples::breast_cancer(), samples::iris());
    assert_separated(&cancer.x, &cancer.y);
    assert_separated(&iris.x, &iris.y);
    assert_separated(&normal_mat(1, 6, 20), &[0, 1, 0, 1, 1, 0]);
}

#[test]
fn one_rare_category_separates_large_data() {
    for (n, p, n_classes) in [(300, 3, 2), (40_000, 40, 2), (2000, 30, 4)] {
        let (mut x, noise) = (normal_mat(2, n, p), normal(3, n));
        let class = |row: usize| ((x[(row, 0)] + 2.0 * noise[row]).abs() as usize) % n_classes;
        let mut y: Vec<usize> = (0..n).map(class).collect();
        assert!(Logistic::new().fit(&x, &y).is_ok());
        x.col_mut(p - 1).fill(0.0);
        for row in [17, 101, 250] {
            (x[(row, p - 1)], y[row]) = (1.0, 1);
        }
        assert_separated(&x, &y);
    }
}

#[test]
fn a_far_outlier_on_its_own_side_changes_nothing() {
    let with_outlier =
        Logistic::new().fit(&[[0.0], [1.0], [2.0], [3.0], [4.0], [1e6]], &[0, 0, 1, 0, 1, 1]);
    assert_all_close(
        &probabilities(with_outlier),
        &probabilities(Logistic::new().fit(Features::column(&X), &Y)),
        1e-8,
    );
}

#[test]
fn a_duplicated_column_is_named_and_shares_its_slope() {
    let model = Logistic::new().fit(&X.map(|x| [x, x]), &Y).unwrap();
    let single = Logistic::new().fit(Features::column(&X), &Y).unwrap().coefficients()[(0, 0)];
    assert_eq!(model.dependent_columns(), [1]);
    assert_all_close(&flatten(model.coefficients()), &[single / 2.0; 2], 1e-10);
}

#[test]
fn three_classes_match_multinom() {
    let wine = samples::wine();
    let x = Mat::from_fn(178, 3, |i, j| wine.x.get(i, j).unwrap());
    let fitted = Logistic::new().fit(&x, &wine.y).unwrap().probabilities(&x).unwrap();
    let rows: Vec<f64> =
        [0, 69, 177].iter().flat_map(|&row| fitted.row(row).iter().copied()).collect();
    assert_all_close(&rows, &numbers(&reference()["multinomial"]), 1e-6);
}
