use serde_json::Value;
use statlearn_compute::product;
use statlearn_data::samples;
use statlearn_decomposition::faer::Mat;
use statlearn_decomposition::*;
use statlearn_tests::{assert_all_close, assert_relative, numbers};

fn reference(name: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("../../reference/decomposition.json")).unwrap()[name]
        .take()
}

fn sizes<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<f64> {
    values.into_iter().map(|value| value.abs()).collect()
}

#[test]
fn every_component_matches_prcomp() {
    let (cancer, digits) = (samples::breast_cancer().x, samples::digits().x);
    let few_digits = digits.view().select(&(0..20).collect::<Vec<_>>()).unwrap();
    for (name, pca, x) in [
        ("cancer", Pca::all(), &cancer),
        ("cancer_standardized", Pca::all().standardize(true), &cancer),
        ("digits", Pca::all(), &digits),
        ("few_digits", Pca::all(), &few_digits),
    ] {
        let (model, r) = (pca.fit(x).unwrap(), reference(name));
        let k = numbers(&r["variances"]).len();
        assert_relative(&model.variances()[..k], &numbers(&r["variances"]), 1e-9);
        assert!(model.variances()[k..].iter().all(|&variance| variance == 0.0));
        assert_relative(&[model.total_variance()], &numbers(&r["total"]), 1e-12);
        assert_all_close(
            &sizes(model.axes().row(k - 1).iter()),
            &sizes(&numbers(&r["last_axis"])),
            1e-8,
        );
        let scores = model.transform(x).unwrap().to_mat().unwrap();
        assert_all_close(
            &sizes(scores.row(0).iter().take(k)),
            &sizes(&numbers(&r["scores"])),
            1e-8,
        );
    }
}

#[test]
fn singular_values_match_svd() {
    let model = TruncatedSvd::new(5).fit(&samples::digits().x).unwrap();
    assert_relative(model.singular_values(), &numbers(&reference("digits_singular_values")), 1e-12);
}

#[test]
fn a_radial_kernel_matches_kpca() {
    let x = samples::iris().x.to_mat().unwrap();
    let distance = |i, j| (0..4).map(|k| (x[(i, k)] - x[(j, k)]).powi(2)).sum::<f64>();
    let model = KernelPca::new(3)
        .fit(&Mat::from_fn(150, 150, |i, j| (-0.2 * distance(i, j)).exp()))
        .unwrap();
    assert_relative(model.variances(), &numbers(&reference("iris_kernel_variances")), 1e-10);
}

#[test]
fn a_linear_kernel_gives_the_scores_of_pca_on_new_rows() {
    let x = samples::digits().x.to_mat().unwrap();
    let (train, new) = (x.subrows(0, 700), x.subrows(700, 3));
    let weights: Vec<f64> = (0..700).map(|row| f64::from(row % 3)).collect();
    let gram = product(train, train.transpose());
    let kernel = KernelPca::new(4).fit_with(Data::unlabeled(&gram).weights(&weights)).unwrap();
    let pca = Pca::new(4).fit_with(Data::unlabeled(train).weights(&weights)).unwrap();
    assert_relative(kernel.variances(), pca.variances(), 1e-11);
    let [a, b] = [kernel.transform(&product(new, train.transpose())), pca.transform(new)]
        .map(|s| s.unwrap().to_mat().unwrap());
    (0..4).for_each(|k| assert_all_close(&sizes(a.col(k).iter()), &sizes(b.col(k).iter()), 1e-7));
}
