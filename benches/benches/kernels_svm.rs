//! Benchmarks of statlearn-kernels-svm.

use criterion::{Criterion, criterion_group, criterion_main};
use statlearn_benches::clusters;
use statlearn_kernels_svm::*;

fn machines(criterion: &mut Criterion) {
    for (n, p) in [(200, 5), (5_000, 40)] {
        let (x, classes) = clusters(n, p, 10);
        let odd: Vec<bool> = classes.iter().map(|class| class % 2 == 1).collect();
        let numbers: Vec<f64> = classes.iter().map(|&class| class as f64).collect();
        let model = Svc::new().fit(&x, &odd).unwrap();
        let row = x.view().select(&[0]).unwrap();
        let mut group = criterion.benchmark_group(format!("svm/{n}x{p}"));
        let mut time = |name: &str, work: &dyn Fn() -> Result<()>| {
            group.bench_function(name, |bencher| bencher.iter(|| work().unwrap()));
        };
        time("svc", &|| Svc::new().fit(&x, &odd).map(drop));
        time("svc_ten_classes", &|| Svc::new().fit(&x, &classes).map(drop));
        time("calibrated_svc", &|| Svc::new().calibrated().fit(&x, &odd).map(drop));
        time("predict", &|| model.predict(&x).map(drop));
        time("predict_one_row", &|| model.predict(&row).map(drop));
        time("svr", &|| Svr::new().fit(&x, &numbers).map(drop));
        time("one_class", &|| OneClassSvm::new().nu(0.1).fit(&x).map(drop));
        time("linear_svc", &|| LinearSvc::new().fit(&x, &odd).map(drop));
        time("gram", &|| Kernel::rbf().gram(&x).map(drop));
        time("polynomial_features", &|| {
            PolynomialFeatures::new(2).fit(&x)?.transform(&x).map(drop)
        });
    }
}

/// Shapes at which the fast paths that name them apply.
fn large_problems(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("svm");
    let mut time = |name: &str, work: &dyn Fn() -> Result<()>| {
        group.bench_function(name, |bencher| bencher.iter(|| work().unwrap()));
    };
    let (x, classes) = clusters(2000, 500, 10);
    time("2000x500/svc_ten_classes", &|| Svc::new().fit(&x, &classes).map(drop));

    let (x, classes) = clusters(200_000, 50, 10);
    let odd: Vec<bool> = classes.iter().map(|class| class % 2 == 1).collect();
    let linear = LinearSvc::new().c(0.01);
    let model = linear.fit(&x, &odd).unwrap();
    time("200000x50/linear_svc", &|| linear.fit(&x, &odd).map(drop));
    time("200000x50/linear_predict", &|| model.predict(&x).map(drop));

    time("200000x50/nystrom", &|| Nystrom::new(200).fit(&x)?.transform(&x).map(drop));

    let (x, _) = clusters(200_000, 5, 10);
    let map = PolynomialFeatures::new(2).fit(&x).unwrap();
    time("200000x5/polynomial_features", &|| map.transform(&x).map(drop));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = machines, large_problems
}
criterion_main!(benches);
