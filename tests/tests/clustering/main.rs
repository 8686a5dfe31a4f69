//! statlearn-clustering through its public API.

mod choosing;
mod components;
mod density;
mod hierarchies;
mod kmeans;
mod medoids;
mod mixture_defaults;
mod mixtures;
mod printing;
mod profiles;
mod references;
mod spherical;
mod trimming;

use statlearn_clustering::faer::{Mat, MatRef};
use statlearn_clustering::{Error, ErrorKind, Metric};
use statlearn_data::generate::Clusters;
use statlearn_tests::{normal, normal_mat};

const CENTERS: [[f64; 2]; 3] = [[-5.0, -3.0], [0.0, 4.0], [5.0, -2.0]];

/// Three Gaussians in the plane, of equal shares.
fn three_clusters() -> Clusters {
    Clusters::gaussian()
        .cluster(1.0, &CENTERS[0], &[[1.0, 0.0], [0.0, 1.0]])
        .cluster(1.0, &CENTERS[1], &[[1.5, 0.6], [0.6, 0.6]])
        .cluster(1.0, &CENTERS[2], &[[0.5, 0.0], [0.0, 1.2]])
}

/// Rows around `k` overlapping centers.
fn blobs(seed: u64, n: usize, p: usize, k: usize) -> Mat<f64> {
    let (noise, centers) = (normal_mat(seed, n, p), normal(seed + 1, k * p));
    Mat::from_fn(n, p, |i, j| noise[(i, j)] + 4.0 / (p as f64).sqrt() * centers[i % k * p + j])
}

fn by_rows(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

const METRICS: [Metric; 4] =
    [Metric::Euclidean, Metric::Manhattan, Metric::Cosine, Metric::Correlation];
