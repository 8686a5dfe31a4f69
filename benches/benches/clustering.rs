//! Benchmarks of statlearn-clustering.

use std::collections::BTreeSet;

use criterion::{Criterion, criterion_group, criterion_main};
use statlearn_benches::{clusters, normal};
use statlearn_clustering::*;
use statlearn_core::{Axis, Compressed};
use statlearn_data::generate::{Reads, binary_profiles};

fn time<T>(criterion: &mut Criterion, name: String, mut call: impl FnMut() -> Result<T>) {
    criterion
        .bench_function(&name, |bencher| bencher.iter(|| call().expect("the call should succeed")));
}

/// Rows with about 40 entries, most of them in the first columns, as counts of words have.
fn sparse_counts() -> Compressed {
    let mut rows = Compressed::empty(Axis::Rows, 2000).expect("the rows are short");
    for draws in normal(4, 20_000 * 40).chunks(40) {
        let columns: BTreeSet<usize> =
            draws.iter().map(|z| (500.0 * z.abs()) as usize % 2000).collect();
        rows.push_line(columns.into_iter().map(|column| (column, 1.0))).expect("they are in range");
    }
    rows
}

fn kmeans(criterion: &mut Criterion) {
    for (n, p, k) in [(500, 3, 3), (200_000, 8, 16), (30_000, 128, 128)] {
        let (x, size) = (clusters(n, p, k).0, format!("{n}x{p}, k = {k}"));
        let kmeans = KMeans::new(k).restarts(1).max_iterations(20);
        let (trimmed, model) = (kmeans.clone().trim(0.1), kmeans.fit(&x).expect("it should fit"));
        let mut stream = KMeans::new(k).start_from(model.centers()).stream();
        time(criterion, format!("kmeans/fit/{size}"), || kmeans.fit(&x));
        time(criterion, format!("kmeans/trimmed/{size}"), || trimmed.fit(&x));
        time(criterion, format!("kmeans/stream/{size}"), || stream.update(&x));
        time(criterion, format!("kmeans/predict/{size}"), || model.predict(&x));
        time(criterion, format!("kmeans/transform/{size}"), || model.transform(&x));
    }
    let words = sparse_counts();
    let kmeans = KMeans::new(20).restarts(1).max_iterations(20);
    time(criterion, "kmeans/sparse/20000x2000, k = 20".into(), || kmeans.fit(&words));
    let x = clusters(500, 3, 3).0;
    time(criterion, "kmeans/gap/500x3".into(), || {
        KMeans::new(1).gap_statistic(Data::unlabeled(&x), 1..=6, 20)
    });
}

fn mixture_of<C: Component<Sample = [f64]>>(
    criterion: &mut Criterion,
    name: &str,
    mixture: Mixture<C>,
    prepare: fn(f64) -> f64,
) {
    for (n, p) in [(500, 3), (100_000, 16)] {
        let (x, labels) = clusters(n, p, 4);
        let x = faer::Mat::from_fn(n, p, |i, j| prepare(x.get(i, j).unwrap_or_default()));
        let mixture = mixture.clone().start_from_labels(&labels).max_iterations(10).tolerance(0.0);
        let model = mixture.fit(&x).expect("it should fit");
        time(criterion, format!("mixture/{name}/fit/{n}x{p}"), || mixture.fit(&x));
        time(criterion, format!("mixture/{name}/probabilities/{n}x{p}"), || {
            model.probabilities(&x)
        });
    }
}

fn mixtures(criterion: &mut Criterion) {
    let same = |value| value;
    for covariance in Covariance::ALL {
        mixture_of(
            criterion,
            &format!("{covariance:?}"),
            Mixture::of(Gaussian::new(covariance), 4),
            same,
        );
    }
    mixture_of(criterion, "hard", Mixture::new(4).hard(), same);
    mixture_of(criterion, "trimmed", Mixture::new(4).trim(0.1), same);
    mixture_of(criterion, "Laplace", Mixture::of(Laplace::new(), 4), same);
    mixture_of(criterion, "EllipticalLaplace", Mixture::of(EllipticalLaplace::new(), 4), same);
    mixture_of(criterion, "Bernoulli", Mixture::of(Bernoulli, 4), |value| f64::from(value > 0.0));
    for n_sites in [100, 10_000] {
        let profiles = binary_profiles(2, n_sites, 20.0, 1).expect("the settings are valid");
        let drawn = Reads::new(&profiles, &[0.7, 0.3]).flip_rate(0.05).generate(20.0, 1);
        let reads: Vec<Read> =
            drawn.iter().flatten().map(|read| Read::new(read.start, &read.bits)).collect();
        let mixture = Mixture::of(BinaryProfile::new(n_sites), 2).restarts(1);
        time(criterion, format!("mixture/profiles/{n_sites} sites"), || mixture.fit(&reads));
    }
}

fn hierarchies(criterion: &mut Criterion) {
    use Linkage::*;
    for n in [200, 5000] {
        let x = clusters(n, 20, 12).0;
        let distances = Distances::new(&x, Metric::Euclidean).expect("the rows are finite");
        time(criterion, format!("distances/{n}x20"), || Distances::new(&x, Metric::Euclidean));
        time(criterion, format!("divisive/{n}"), || Divisive::new().fit_distances(&distances));
        for linkage in [Single, Complete, Average, Weighted, Ward, Centroid, Median] {
            let method = Agglomerative::new(linkage);
            time(criterion, format!("{linkage:?}/points/{n}x20"), || method.fit(&x));
            time(criterion, format!("{linkage:?}/distances/{n}"), || {
                method.fit_distances(&distances)
            });
        }
    }
    let x = clusters(200_000, 3, 12).0;
    time(criterion, "Single/points/200000x3".into(), || Agglomerative::new(Single).fit(&x));
}

fn other_shapes(criterion: &mut Criterion) {
    for (n, p) in [(100_000, 2), (20_000, 10), (5000, 100)] {
        let x = clusters(n, p, 12).0;
        let curve = || KDistances::new(&x, 10, Metric::Euclidean);
        let dbscan = Dbscan::new(curve().expect("the rows are finite").knee()).min_points(10);
        let hdbscan = Hdbscan::new(10).fit(&x).expect("the rows are finite");
        time(criterion, format!("density/k-distances/{n}x{p}"), curve);
        time(criterion, format!("density/dbscan/{n}x{p}"), || dbscan.fit(&x));
        time(criterion, format!("density/hdbscan/{n}x{p}"), || Hdbscan::new(10).fit(&x));
        time(criterion, format!("density/predict/{n}x{p}"), || hdbscan.predict(&x));
        time(criterion, format!("kmedoids/{n}x{p}"), || KMedoids::new(12).fit(&x));
    }
    let counts = sparse_counts();
    time(criterion, "spherical/sparse".into(), || {
        SphericalKMeans::new(20).restarts(1).fit(&counts)
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = kmeans, mixtures, hierarchies, other_shapes
}
criterion_main!(benches);
