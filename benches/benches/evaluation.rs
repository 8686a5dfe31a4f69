//! Benchmarks of statlearn-evaluation.

use criterion::{Criterion, criterion_group, criterion_main};
use statlearn_benches::{clusters, normal};
use statlearn_evaluation::*;
use statlearn_linear_models::Ridge;

fn metrics(criterion: &mut Criterion) {
    for n in [1_000, 1_000_000] {
        let scores = normal(1, n);
        let noise = normal(2, n);
        let truth: Vec<bool> =
            scores.iter().zip(&noise).map(|(score, noise)| score > noise).collect();
        let probabilities: Vec<f64> =
            scores.iter().map(|score| 1.0 / (1.0 + (-score).exp())).collect();
        let [first, second] =
            [&scores, &noise].map(|z| z.iter().map(|z| (z * 3.0) as i32).collect::<Vec<_>>());
        let mut group = criterion.benchmark_group(format!("metrics/{n}"));
        let mut time = |name: &str, metric: &dyn Fn() -> Result<f64>| {
            group.bench_function(name, |bencher| bencher.iter(|| metric().unwrap()));
        };
        time("f1", &|| confusion_matrix(&first, &second)?.f1(Average::Macro));
        time("auc", &|| auc(&truth, &scores, true));
        time("weighted_auc", &|| weighted(&probabilities).auc(&truth, &scores, true));
        time("average_precision", &|| average_precision(&truth, &scores, true));
        time("delong_test", &|| Ok(delong_test(&truth, &scores, &noise, true)?.z));
        time("log_loss", &|| log_loss(&truth, &probabilities, true));
        time("calibration", &|| {
            Ok(calibration(&truth, &probabilities, true, Binning::Quantile(10))?.expected_error())
        });
        time("r_squared", &|| r_squared(&scores, &noise));
        time("adjusted_information", &|| {
            compare_clusterings(&first, &second)?
                .adjusted_mutual_information(Normalization::Arithmetic)
        });
    }
}

fn of_features(criterion: &mut Criterion) {
    for (n, p) in [(300, 4), (10_000, 4), (10_000, 30)] {
        let (x, labels) = clusters(n, p, 10);
        let y = normal(4, n);
        let data = Data::new(&x, &y);
        let splits = KFold::new(5).split(n).unwrap();
        let mut group = criterion.benchmark_group(format!("features/{n}x{p}"));
        for metric in [Metric::Euclidean, Metric::Manhattan, Metric::Cosine] {
            let name = format!("silhouette/{metric:?}");
            group.bench_function(name, |bencher| {
                bencher.iter(|| silhouette_with(data, &labels, metric).unwrap())
            });
        }
        let tens: Vec<usize> = (0..n).map(|row| row / 10).collect();
        group.bench_function("silhouette/small_clusters", |bencher| {
            bencher.iter(|| silhouette(&x, &tens).unwrap())
        });
        group.bench_function("davies_bouldin", |bencher| {
            bencher.iter(|| davies_bouldin(&x, &labels).unwrap())
        });
        group.bench_function("describe_clusters", |bencher| {
            bencher.iter(|| describe_clusters(&x, &labels).unwrap())
        });
        let search = || {
            GridSearch::minimize([0.1, 1.0, 10.0]).fit(
                |&penalty| Ridge::new(penalty),
                data,
                &splits,
                |model, test| mse(test.y(), &model.predict(test.x())?),
            )
        };
        group.bench_function("grid_search", |bencher| bencher.iter(|| search().unwrap()));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = metrics, of_features
}
criterion_main!(benches);
