//! Each setting that is out of range is an error that names it, and so is a size that cannot be held.

use statlearn::clustering::*;
use statlearn::decomposition::{ClassicalScaling, KernelPca, Nmf, Pca, Pls, TruncatedSvd};
use statlearn::faer::MatRef;
use statlearn::kernels_svm::*;
use statlearn::linear_models::*;
use statlearn::{
    Axis, Bootstrap, Compressed, Data, ErrorKind, Features, Fit, HoldOut, KFold, Metric, Result,
    evaluation,
};

use crate::cases::Case;
use crate::refused;
use crate::subject::Target;

type Attempt<'a, T> = (&'a str, &'a dyn Fn(T) -> Result<()>);

fn regress(estimator: impl Fit<f64>) -> Result<()> {
    estimator.fit_with(Case::small(Target::Positive).data()).map(drop)
}

fn classify(estimator: impl Fit<i64>) -> Result<()> {
    let case = Case::small(Target::Classes(2));
    estimator.fit_with(case.data().with_y(&labels_from_floats(&case.y)?)).map(drop)
}

#[track_caller]
fn check<T: Copy + std::fmt::Debug>(attempts: &[Attempt<'_, T>], values: &[T]) {
    let each =
        attempts.iter().flat_map(|attempt| values.iter().map(move |&value| (attempt, value)));
    let verdicts = each.map(|((name, attempt), value)| {
        refused(&format!("{name} = {value:?}"), attempt(value), ErrorKind::InvalidSetting, name)
    });
    let failures: Vec<String> =
        verdicts.filter_map(|verdict| Some(verdict.err()?.to_string())).collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn sizes_must_be_finite_and_not_negative() {
    let attempts: &[Attempt<'_, f64>] = &[
        ("lambda", &|v| regress(Ridge::new(v))),
        ("lambda", &|v| regress(Lasso::new(v))),
        ("lambdas", &|v| regress(RidgePath::new().lambdas(&[1.0, v]))),
        ("lambdas", &|v| regress(ElasticNetPath::lasso().lambdas(&[1.0, v]))),
        ("penalty_factors", &|v| regress(Lasso::new(0.1).penalty_factors(&[1.0, v, 1.0, 1.0]))),
        ("tolerance", &|v| regress(Lasso::new(0.1).tolerance(v))),
        ("l2", &|v| regress(Glm::new(Family::gamma()).l2(v))),
        ("tolerance", &|v| regress(Glm::new(Family::gamma()).tolerance(v))),
        ("shape", &|v| regress(Glm::new(Family::negative_binomial(v)))),
        ("l2", &|v| classify(Logistic::new().l2(v))),
        ("prior_precision", &|v| regress(BayesianRidge::new().prior_precision(v))),
        ("noise_precision", &|v| regress(BayesianRidge::new().noise_precision(v))),
        ("noise_deviation", &|v| regress(MapRegression::new(Prior::Laplace { scale: 1.0 }, v))),
        ("scale", &|v| regress(MapRegression::new(Prior::Laplace { scale: v }, 1.0))),
        ("deviation", &|v| regress(MapRegression::new(Prior::Gaussian { deviation: v }, 1.0))),
        ("tolerance", &|v| regress(KMeans::new(2).tolerance(v))),
        ("tolerance", &|v| regress(Mixture::new(2).tolerance(v))),
        ("regularization", &|v| regress(Mixture::of(Gaussian::default().regularization(v), 2))),
        ("max_eigenvalue_ratio", &|v| {
            regress(Mixture::of(Gaussian::default().max_eigenvalue_ratio(v), 2))
        }),
        ("mean_run_length", &|v| {
            Mixture::of(BinaryProfile::new(2).mean_run_length(v), 1)
                .fit(&[Read::new(0, &[true, false])])
                .map(drop)
        }),
        ("c must", &|v| classify(Svc::new().c(v))),
        ("gamma", &|v| classify(Svc::new().gamma(v))),
        ("tolerance", &|v| classify(Svc::new().tolerance(v))),
        ("radius", &|v| regress(Dbscan::new(v))),
        ("tolerance", &|v| regress(Nmf::new(2).tolerance(v))),
        ("gamma", &|v| regress(Nystrom::new(2).gamma(v))),
        ("c must", &|v| regress(Svr::new().c(v))),
        ("epsilon", &|v| regress(Svr::new().epsilon(v))),
        ("c must", &|v| classify(LinearSvc::new().c(v))),
        ("tolerance", &|v| classify(LinearSvc::new().tolerance(v))),
        ("gamma", &|v| regress(PolynomialFeatures::new(2).gamma(v))),
        ("offset", &|v| regress(PolynomialFeatures::new(2).offset(v))),
        ("beta", &|v| evaluation::f_beta(&[0, 1], &[0, 1], 1, v).map(drop)),
    ];
    check(attempts, &[-1.0, f64::NAN, f64::INFINITY]);
}

#[test]
fn shares_must_lie_between_zero_and_one() {
    let attempts: &[Attempt<'_, f64>] = &[
        ("l1_ratio", &|v| regress(ElasticNet::new(0.1, v))),
        ("min_ratio", &|v| regress(ElasticNetPath::lasso().min_ratio(v))),
        ("threshold", &|v| classify(Logistic::new().threshold(v))),
        ("fraction", &|v| regress(Pca::keeping_variance(v))),
        ("trim", &|v| regress(KMeans::new(2).trim(v))),
        ("trim", &|v| regress(Mixture::new(2).trim(v))),
        ("nu", &|v| regress(OneClassSvm::new().nu(v))),
        ("test", &|v| HoldOut::new(v).split(10).map(drop)),
        ("sensitivity", &|v| evaluation::DiagnosticTest::new(v, 0.5).map(drop)),
        ("prevalence", &|v| evaluation::DiagnosticTest::new(0.5, 0.5)?.accuracy(v).map(drop)),
    ];
    check(attempts, &[-0.1, 1.1, f64::NAN]);
}

#[test]
fn counts_must_be_positive_and_fit_the_data() {
    let bounded: &[Attempt<'_, usize>] = &[
        ("n_components", &|v| regress(Pca::new(v))),
        ("n_components", &|v| regress(Pls::new(v))),
        ("n_components", &|v| regress(ClassicalScaling::new(v))),
        ("n_components", &|v| Nmf::new(v).fit(&[[1.0, 2.0]]).map(drop)),
        ("min_cluster_size", &|v| regress(Hdbscan::new(v))),
        ("min_points", &|v| regress(Hdbscan::new(5).min_points(v))),
        ("n_components", &|v| regress(TruncatedSvd::new(v))),
        ("n_components", &|v| KernelPca::new(v).fit(&[[1.0, 0.0], [0.0, 1.0]]).map(drop)),
        ("n_lambdas", &|v| regress(ElasticNetPath::lasso().n_lambdas(v))),
        ("clusters", &|v| Agglomerative::new(Linkage::Ward).fit(&[[0.0], [1.0]])?.cut(v).map(drop)),
    ];
    check(bounded, &[0, 1 << 40, usize::MAX]);
    let positive: &[Attempt<'_, usize>] = &[
        ("k must", &|v| regress(KMeans::new(v))),
        ("k must", &|v| regress(KMedoids::new(v))),
        ("sample_size", &|v| regress(KMedoids::new(2).sample_size(v))),
        ("min_points", &|v| regress(Dbscan::new(1.0).min_points(v))),
        ("n_landmarks", &|v| regress(Nystrom::new(v))),
        ("k must", &|v| regress(Mixture::new(v))),
        ("restarts", &|v| regress(KMeans::new(2).restarts(v))),
        ("restarts", &|v| regress(Mixture::new(2).restarts(v))),
        ("max_iterations", &|v| regress(Lasso::new(0.1).max_iterations(v))),
        ("max_iterations", &|v| classify(Logistic::new().max_iterations(v))),
        ("max_iterations", &|v| classify(Svc::new().max_iterations(v))),
        ("max_iterations", &|v| classify(LinearSvc::new().max_iterations(v))),
        ("folds", &|v| classify(Svc::new().calibrated().folds(v))),
        ("degree", &|v| regress(PolynomialFeatures::new(v as u32))),
        ("folds", &|v| KFold::new(v).split(10).map(drop)),
        ("samples", &|v| Bootstrap::new(v).split(10).map(drop)),
    ];
    check(positive, &[0]);
    for k in [91, 1 << 40, usize::MAX] {
        assert!(
            regress(KMeans::new(k)).is_err()
                && regress(Mixture::new(k)).is_err()
                && KFold::new(k).split(90).is_err()
        );
    }
}

#[test]
fn sizes_that_no_machine_holds_are_refused() {
    let long: Vec<f64> = (0..8_000_000).map(f64::from).collect();
    let (column, row) = (Features::column(&long), Features::row(&long));
    let mut sparse = Compressed::empty(Axis::Rows, long.len()).unwrap();
    sparse.push_line([(5, 1.0)]).unwrap();
    let vast = MatRef::from_repeated_ref(&1.0, 1 << 24, 1 << 24);
    let attempts = [
        ("average linkage", Agglomerative::new(Linkage::Average).fit(column).map(drop)),
        ("divisive clustering", Divisive::new().fit(column).map(drop)),
        ("distances", Distances::new(column, Metric::Euclidean).map(drop)),
        ("a kernel matrix", Kernel::rbf().gram(column).map(drop)),
        (
            "a polynomial map",
            PolynomialFeatures::new(4).fit(row).and_then(|map| map.transform(row)).map(drop),
        ),
        ("moments", Moments::new().add_unlabeled(Data::unlabeled(row))),
        ("sparse moments", Moments::new().add_unlabeled(Data::unlabeled(&sparse))),
        ("a dense copy", Features::from(vast).to_dense().map(drop)),
        ("co-membership", evaluation::co_membership_matrix(&vec![0_u8; long.len()]).map(drop)),
    ];
    for (what, result) in attempts {
        refused(what, result, ErrorKind::TooLarge, "").unwrap();
    }
}
