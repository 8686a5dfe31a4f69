//! Benchmarks of statlearn-linear-models.

use criterion::{Criterion, criterion_group, criterion_main};
use statlearn_benches::{clusters, normal};
use statlearn_core::{Axis, Compressed};
use statlearn_linear_models::*;

const SIZES: [(&str, usize, usize); 2] = [("small", 500, 10), ("large", 100_000, 100)];

struct Problem {
    x: OwnedFeatures,
    classes: Vec<usize>,
    /// A noisy linear signal, and counts whose rate follows it.
    y: Vec<f64>,
    counts: Vec<f64>,
}

impl Problem {
    fn new(n: usize, p: usize) -> Self {
        let (x, classes) = clusters(n, p, 4);
        let slopes = normal(4, p)
            .iter()
            .enumerate()
            .map(|(j, slope)| slope * f64::from(j < 20) / 5.0)
            .collect();
        let signal = LinearModel::new(0.0, slopes).unwrap().predict(&x).unwrap();
        let y: Vec<f64> =
            signal.iter().zip(normal(5, n)).map(|(signal, noise)| signal + noise).collect();
        Self { counts: y.iter().map(|y| (1.0 + 0.5 * y).exp().floor()).collect(), x, classes, y }
    }

    fn signs(&self) -> Vec<bool> {
        self.y.iter().map(|&y| y > 0.0).collect()
    }
}

fn fits(criterion: &mut Criterion) {
    for (size, n, p) in SIZES {
        let (problem, mut group) =
            (Problem::new(n, p), criterion.benchmark_group(format!("linear models/{size}")));
        let (Problem { x, y, counts, classes }, signs) = (&problem, problem.signs());
        let (data, splits) = (Data::new(x, y), KFold::new(10).split(n).unwrap());
        let positive: Vec<f64> = counts.iter().map(|count| count + 0.5).collect();
        let (ols, posterior) =
            (Ols::new().fit(x, y).unwrap(), BayesianRidge::new().fit(x, y).unwrap());
        let mut bench = |name: &str, call: &dyn Fn() -> Result<()>| {
            group.sample_size(10).bench_function(name, |bencher| bencher.iter(|| call().unwrap()));
        };
        bench("Ols", &|| Ols::new().fit(x, y).map(drop));
        bench("inference", &|| ols.inference(data).map(drop));
        bench("predict", &|| ols.predict(x).map(drop));
        bench("predict one row", &|| ols.predict(Features::row(&y[..p])).map(drop));
        bench("Ridge", &|| Ridge::new(1.0).fit(x, y).map(drop));
        bench("RidgePath", &|| RidgePath::new().fit(x, y).map(drop));
        bench("Lasso", &|| Lasso::new(0.01).fit(x, y).map(drop));
        bench("ElasticNet", &|| ElasticNet::new(0.01, 0.5).fit(x, y).map(drop));
        bench("lasso cross-validation", &|| {
            ElasticNetPath::lasso().cross_validate(data, &splits).map(drop)
        });
        bench("GroupLassoPath", &|| {
            GroupLassoPath::new().group_sizes(vec![5; p / 5]).fit(x, y).map(drop)
        });
        bench("BoundedGlm", &|| {
            BoundedGlm::new(Family::gaussian()).lower(&[0.0]).fit(x, y).map(drop)
        });
        bench("Stepwise", &|| Ols::new().stepwise().fit(x, y).map(drop));
        bench("QuantileRegression", &|| QuantileRegression::new(0.75).fit(x, y).map(drop));
        bench("Huber", &|| Huber::new().fit(x, y).map(drop));
        bench("Firth", &|| Logistic::new().firth(true).fit(x, &signs).map(drop));
        let grades = Vec::from_iter(y.iter().map(|y| y.clamp(-2.0, 2.0).round() as i32));
        bench("Ordinal", &|| Ordinal::new().fit(x, &grades).map(drop));
        bench("Discriminant", &|| Discriminant::quadratic().fit(x, classes).map(drop));
        let codes = |count: usize| Vec::from_iter((0..n).map(|row| (row % count) as u32));
        let factors = Factors::new().with("firm", codes(n / 10)).with("year", codes(7));
        bench("absorbed factors", &|| Ols::new().fit(x.view().absorb(&factors), y).map(drop));
        bench("ElasticNetClassifier", &|| Lasso::new(0.01).classifier().fit(x, classes).map(drop));
        bench("MapRegression", &|| {
            MapRegression::new(Prior::Laplace { scale: 0.1 }, 1.0).fit(x, y).map(drop)
        });
        bench("BayesianRidge", &|| BayesianRidge::new().fit(x, y).map(drop));
        bench("predictive spread", &|| posterior.predictive_deviations(x).map(drop));
        bench("Logistic", &|| Logistic::new().fit(x, &signs).map(drop));
        bench("multinomial Logistic", &|| Logistic::new().l2(1.0).fit(x, classes).map(drop));
        bench("Poisson Glm", &|| Glm::new(Family::poisson()).fit(x, counts).map(drop));
        bench("gamma Glm", &|| {
            Glm::new(Family::gamma().with_link(Link::Log)).fit(x, &positive).map(drop)
        });
        bench("negative binomial Glm", &|| Glm::negative_binomial().fit(x, counts).map(drop));
    }
}

fn wide_paths(criterion: &mut Criterion) {
    let (problem, mut group) =
        (Problem::new(500, 10_000), criterion.benchmark_group("linear models/wide"));
    let (path, signs) = (ElasticNetPath::lasso(), problem.signs());
    let mut thinned = Compressed::new(&problem.x, Axis::Columns).unwrap();
    thinned.map_stored(|_, _, value| if value > 2.0 { value } else { 0.0 });
    let sparse = Compressed::new(&thinned, Axis::Columns).unwrap();
    group.sample_size(10);
    group.bench_function("Ridge", |bencher| {
        bencher.iter(|| Ridge::new(1.0).fit(&problem.x, &problem.y).unwrap())
    });
    group.bench_function("lasso path", |bencher| {
        bencher.iter(|| path.fit(&problem.x, &problem.y).unwrap())
    });
    group.bench_function("sparse lasso path", |bencher| {
        bencher.iter(|| path.fit(&sparse, &problem.y).unwrap())
    });
    group.bench_function("logistic path", |bencher| {
        bencher.iter(|| path.fit_classes(Data::new(&problem.x, &signs)).unwrap())
    });
}

criterion_group!(benches, fits, wide_paths);
criterion_main!(benches);
