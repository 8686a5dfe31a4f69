//! Benchmarks of statlearn-decomposition, and of the moments that it shares with the linear models.

use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;
use statlearn_benches::clusters;
use statlearn_core::random_stream;
use statlearn_decomposition::faer::sparse::{SparseRowMat, Triplet};
use statlearn_decomposition::*;
use statlearn_kernels_svm::Kernel;

fn decompositions(criterion: &mut Criterion) {
    for (shape, n, p, k) in [
        ("small", 200, 10, 3),
        ("tall", 100_000, 100, 10),
        ("wide", 500, 10_000, 10),
        ("square", 4000, 2000, 7),
    ] {
        let (x, _) = clusters(n, p, 8);
        let mut group = criterion.benchmark_group(format!("decomposition/{shape}"));
        let pca = Pca::new(k).fit(&x).unwrap();
        let standardize = Standardize::new().fit(&x).unwrap();
        let gram = Kernel::rbf().gram(x.as_mat::<f64>().unwrap().subrows(0, n.min(1500))).unwrap();
        let mut bench = |name: &str, call: &dyn Fn() -> Result<()>| {
            group.sample_size(10).bench_function(name, |bencher| bencher.iter(|| call().unwrap()));
        };
        bench("Pca", &|| Pca::new(k).fit(&x).map(drop));
        bench("scores", &|| pca.transform(&x).map(drop));
        bench("TruncatedSvd", &|| TruncatedSvd::new(k).fit(&x).map(drop));
        bench("KernelPca", &|| KernelPca::new(k).fit(&gram).map(drop));
        bench("Standardize", &|| Standardize::new().fit(&x).map(drop));
        bench("standardised rows", &|| standardize.transform(&x).map(drop));
        if n > p {
            bench("Moments", &|| Moments::new().add_unlabeled(Data::unlabeled(&x)));
        }
    }
}

/// Like documents by words: the counts of 100 words in each row.
fn sparse_wide(criterion: &mut Criterion) {
    const ROWS: usize = 5000;
    const COLUMNS: usize = 200_000;
    const ENTRIES: usize = 100;
    let mut random = random_stream(1, 0);
    let mut triplets = Vec::new();
    for row in 0..ROWS {
        for _ in 0..ENTRIES {
            // Zipf's law: the logarithm of a word's rank is uniform.
            let column = (COLUMNS as f64).powf(random.random()) as usize - 1;
            triplets.push(Triplet::new(row, column, 1.0));
        }
    }
    let x = SparseRowMat::<usize, f64>::try_new_from_triplets(ROWS, COLUMNS, &triplets).unwrap();
    let mut group = criterion.benchmark_group("decomposition/sparse_wide");
    group.sample_size(10).bench_function("TruncatedSvd", |bencher| {
        bencher.iter(|| TruncatedSvd::new(20).fit(&x).unwrap())
    });
}

fn parts_and_maps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("decomposition/10000x50");
    let mut bench = |name: &str, call: &dyn Fn() -> Result<()>| {
        group.sample_size(10).bench_function(name, |bencher| bencher.iter(|| call().unwrap()));
    };
    let (x, labels) = clusters(10_000, 50, 8);
    let y: Vec<f64> = labels.iter().map(|&label| label as f64).collect();
    let positive = faer::Mat::from_fn(10_000, 50, |i, j| x.get(i, j).unwrap().max(0.0));
    for loss in [NmfLoss::Squared, NmfLoss::KullbackLeibler] {
        let nmf = Nmf::new(8).loss(loss).max_iterations(50);
        let model = nmf.fit(&positive).unwrap();
        bench(&format!("Nmf/{loss:?}"), &|| nmf.fit(&positive).map(drop));
        bench(&format!("Nmf/{loss:?}/scores"), &|| model.transform(&positive).map(drop));
    }
    bench("Pls", &|| Pls::new(10).fit(&x, &y).map(drop));
    bench("Pls/cross-validated", &|| Pls::new(10).cross_validate(10).fit(&x, &y).map(drop));
    let distances = Distances::new(positive.subrows(0, 2000), Metric::Manhattan).unwrap();
    bench("ClassicalScaling/2000", &|| {
        ClassicalScaling::new(3).fit_distances(&distances).map(drop)
    });
}

criterion_group!(benches, decompositions, parts_and_maps, sparse_wide);
criterion_main!(benches);
