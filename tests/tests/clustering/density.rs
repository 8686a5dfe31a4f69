//! DBSCAN and HDBSCAN against their definitions, R and scikit-learn.

use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_data::samples::{breast_cancer, wine};
use statlearn_evaluation::compare_clusterings;
use statlearn_tests::{assert_all_close, assert_close, normal_mat, numbers, shapes_and_parts};

use crate::{METRICS, assert_refused, blobs};

/// The sets of `points` that are connected by pairs which `are_joined`.
fn connected(points: &[usize], are_joined: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut left = points.to_vec();
    let mut sets = Vec::new();
    while let Some(first) = left.pop() {
        let mut set = vec![first];
        let mut done = 0;
        while let Some(&point) = set.get(done) {
            set.extend(left.extract_if(.., |other| are_joined(point, *other)));
            done += 1;
        }
        sets.push(set);
    }
    sets
}

fn of_sets(n: usize, sets: &[Vec<usize>]) -> Assignments {
    let clusters = (0..n).map(|row| sets.iter().position(|set| set.contains(&row)));
    Assignments::new(clusters, sets.len()).unwrap()
}

#[track_caller]
fn assert_same_clusters(actual: &Assignments, expected: &Assignments) {
    assert_eq!(actual.trimmed(), expected.trimmed());
    assert_eq!(actual.n_clusters(), expected.n_clusters());
    assert!(
        actual.n_clusters() == 0 || compare_clusterings(actual, expected).unwrap().is_identical()
    );
}

fn naive_dbscan(d: &Mat<f64>, radius: f64, min_points: usize) -> Assignments {
    let n = d.nrows();
    let is_core = |&i: &usize| d.col(i).iter().filter(|&&it| it <= radius).count() >= min_points;
    let cores: Vec<usize> = (0..n).filter(is_core).collect();
    let of_cores = of_sets(n, &connected(&cores, |a, b| d[(a, b)] <= radius));
    let cluster = |i: usize| {
        let nearest = cores.iter().min_by(|&&a, &&b| d[(i, a)].total_cmp(&d[(i, b)]))?;
        of_cores.get(*nearest).filter(|_| d[(i, *nearest)] <= radius)
    };
    Assignments::new((0..n).map(cluster), of_cores.n_clusters()).unwrap()
}

#[test]
fn dbscan_follows_its_definition_on_every_route() -> Result<()> {
    // The first shape takes the k-d tree, and the others all pairs, in one block and in several.
    for (n, p) in [(600, 3), (90, 5), (900, 12)] {
        let x = blobs(3, n, p, 6);
        for metric in METRICS {
            let distances = Distances::new(&x, metric)?;
            let curve = KDistances::new(&x, 4, metric)?;
            assert_all_close(
                curve.distances(),
                KDistances::from_distances(&distances, 4)?.distances(),
                1e-13,
            );
            for rank in [n / 10, n / 2, n - 2] {
                let radius = 1.000_001 * curve.distances()[rank];
                let expected = naive_dbscan(&distances.to_square()?, radius, 4);
                let dbscan = Dbscan::new(radius).min_points(4).metric(metric);
                let model = dbscan.fit(&x)?;
                assert_same_clusters(model.assignments(), &expected);
                assert_eq!(&model.predict(&x)?, model.assignments());
                assert_same_clusters(dbscan.fit_distances(&distances)?.assignments(), &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn the_radius_is_included_and_may_be_zero() -> Result<()> {
    let x = [[0.0, 0.0], [3.0, 4.0], [3.0, 4.0], [6.0, 8.0]];
    let sizes = |radius: f64| Ok(Dbscan::new(radius).min_points(2).fit(&x)?.assignments().sizes());
    assert_eq!(
        [sizes(5.0), sizes(5_f64.next_down()), sizes(0.0)],
        [Ok::<_, Error>(vec![4]), Ok(vec![2]), Ok(vec![2])]
    );
    assert_eq!(Dbscan::new(f64::MAX).min_points(2).fit(&x)?.assignments().sizes(), [4]);
    let all_noise = Dbscan::new(1.0).fit(&x)?;
    assert_eq!(all_noise.predict(&x)?.trimmed(), [0, 1, 2, 3]);
    Ok(())
}

/// HDBSCAN* from the top down, as its paper has it.
struct NaiveHdbscan {
    reach: Mat<f64>,
    min_size: usize,
    /// For each row, where it becomes noise, and its GLOSH score.
    departures: Vec<f64>,
    scores: Vec<f64>,
}

impl NaiveHdbscan {
    fn new(d: &Mat<f64>, min_points: usize, min_size: usize) -> Self {
        let n = d.nrows();
        let core = |i: usize| {
            let mut sorted = d.col_as_slice(i).to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted[min_points - 1]
        };
        let cores: Vec<f64> = (0..n).map(core).collect();
        let reach = Mat::from_fn(n, n, |a, b| d[(a, b)].max(cores[a]).max(cores[b]));
        Self { reach, min_size, departures: vec![0.0; n], scores: vec![0.0; n] }
    }

    /// The least distance at which a set is connected.
    fn connecting(&self, set: &[usize]) -> f64 {
        let mut levels: Vec<f64> =
            set.iter().flat_map(|&a| set.iter().map(move |&b| self.reach[(a, b)])).collect();
        levels.sort_by(f64::total_cmp);
        levels[levels
            .partition_point(|&level| connected(set, |a, b| self.reach[(a, b)] <= level).len() > 1)]
    }

    /// The best clusters within one that begins at `start`, and their total stability.
    fn best(&mut self, cluster: Vec<usize>, start: f64) -> (Vec<Vec<usize>>, f64) {
        let mut left = cluster.clone();
        let mut lost = Vec::new();
        let mut stability = 0.0;
        let (children, end) = loop {
            let level = self.connecting(&left);
            let parts = connected(&left, |a, b| self.reach[(a, b)] < level);
            let (mut large, small): (Vec<_>, Vec<_>) =
                parts.into_iter().partition(|it| it.len() >= self.min_size);
            for row in small.concat() {
                self.departures[row] = level;
                lost.push(row);
            }
            let n_staying = if large.len() == 1 { large[0].len() } else { 0 };
            stability += (left.len() - n_staying) as f64 * (1.0 / level - 1.0 / start);
            if large.len() != 1 {
                break (large, level);
            }
            left = large.remove(0);
        };
        let (below, stabilities): (Vec<_>, Vec<f64>) =
            children.into_iter().map(|it| self.best(it, end)).unzip();
        let least = cluster.iter().map(|&row| self.departures[row]).fold(f64::INFINITY, f64::min);
        lost.iter().for_each(|&row| self.scores[row] = 1.0 - least / self.departures[row]);
        let total: f64 = stabilities.iter().sum();
        if start.is_finite() && stability >= total {
            (vec![cluster], stability)
        } else {
            (below.concat(), total)
        }
    }
}

#[test]
fn hdbscan_follows_its_definition_with_and_without_ties() -> Result<()> {
    let smooth = blobs(5, 130, 2, 5);
    // Distinct points of a grid, whose distances tie everywhere.
    let mut cells: Vec<[i64; 2]> =
        (0..130).map(|i| [0, 1].map(|j| (3.0 * smooth[(i, j)]).round() as i64)).collect();
    cells.sort_unstable();
    cells.dedup();
    let grid = Mat::from_fn(cells.len(), 2, |i, j| cells[i][j] as f64);
    let wide = blobs(6, 100, 4, 4);
    let cases =
        [(&smooth, Metric::Euclidean), (&grid, Metric::Euclidean), (&grid, Metric::Manhattan)];
    for (x, metric) in cases.into_iter().chain(METRICS.map(|metric| (&wide, metric))) {
        for (min_points, min_size) in [(5, 5), (2, 8), (6, 3)] {
            let mut naive =
                NaiveHdbscan::new(&Distances::new(x, metric)?.to_square()?, min_points, min_size);
            let (clusters, stability) = naive.best((0..x.nrows()).collect(), f64::INFINITY);
            let model = Hdbscan::new(min_size).min_points(min_points).metric(metric).fit(x)?;
            assert_same_clusters(model.assignments(), &of_sets(x.nrows(), &clusters));
            let departures: Vec<f64> = model.tree().departures().map(|it| it.distance).collect();
            assert_all_close(&departures, &naive.departures, 1e-13);
            assert_all_close(&model.outlier_scores(), &naive.scores, 1e-12);
            let chosen = model.chosen().iter().map(|&it| model.tree().clusters()[it].stability);
            assert_close(chosen.sum(), stability, 1e-10);
            assert_eq!(&model.predict(x)?, model.assignments());
        }
    }
    Ok(())
}

fn of_labels(labels: &serde_json::Value) -> Assignments {
    let labels = numbers(labels);
    let n_clusters = 1 + labels.iter().copied().fold(0.0, f64::max) as usize;
    Assignments::new(labels.iter().map(|&it| (it >= 0.0).then_some(it as usize)), n_clusters)
        .unwrap()
}

#[test]
fn both_match_r_up_to_ties() -> Result<()> {
    let [r, _] = shapes_and_parts();
    let wine = wine().x.to_mat()?;
    let x = Mat::from_fn(178, 3, |i, j| wine[(i, [6, 9, 11][j])]);
    assert_all_close(
        KDistances::new(&x, 5, Metric::Euclidean)?.distances(),
        &numbers(&r["k_distances"]),
        1e-13,
    );

    let model = Dbscan::new(0.505).fit(&x)?;
    let expected = of_labels(&r["dbscan"]["labels"]);
    assert!(model.core_rows().iter().map(|&row| row as f64).eq(numbers(&r["dbscan"]["cores"])));
    assert_eq!(model.assignments().trimmed(), expected.trimmed());
    let of_cores =
        |all: &Assignments| Vec::from_iter(model.core_rows().iter().map(|&row| all.get(row)));
    assert!(
        compare_clusterings(&of_cores(model.assignments()), &of_cores(&expected))?.is_identical()
    );

    let model = Hdbscan::new(6).fit(&x)?;
    let expected = of_labels(&r["hdbscan"]["labels"]);
    assert_all_close(model.core_distances(), &numbers(&r["hdbscan"]["cores"]), 1e-13);
    assert_eq!(model.n_clusters(), expected.n_clusters());
    assert!(compare_clusterings(model.assignments(), &expected)?.is_identical());
    // A row on which they differ leaves the tree just where two clusters part.
    for (row, departure) in model.tree().departures().enumerate() {
        let is_bridge = model
            .chosen()
            .iter()
            .any(|&it| model.tree().clusters()[it].start == departure.distance);
        assert!(
            is_bridge || model.assignments().get(row).is_some() == expected.get(row).is_some(),
            "{row}"
        );
    }
    Ok(())
}

#[test]
fn hdbscan_without_ties_matches_scikit_learn() -> Result<()> {
    let [_, python] = shapes_and_parts();
    for (name, selection) in
        [("eom", ClusterSelection::ExcessOfMass), ("leaf", ClusterSelection::Leaves)]
    {
        let model = Hdbscan::new(12).min_points(1).selection(selection).fit(&breast_cancer().x)?;
        assert_same_clusters(model.assignments(), &of_labels(&python["hdbscan"][name]["labels"]));
        let strengths: Vec<f64> = model.strengths().into_iter().step_by(6).collect();
        assert_all_close(&strengths, &numbers(&python["hdbscan"][name]["strengths"]), 1e-10);
    }
    Ok(())
}

#[test]
fn copies_of_a_row_leave_the_scores_of_the_others_informative() -> Result<()> {
    let mut x = vec![[0.0]; 6];
    x.extend([[1.0], [4.0], [100.0], [101.0], [102.0], [103.0]]);
    let model = Hdbscan::new(3).fit(&x)?;
    assert_eq!(model.assignments().sizes(), [8, 4]);
    assert_eq!(model.outlier_scores()[5..8], [0.0, 0.0, 0.75]);
    assert_eq!(model.strengths()[5..8], [1.0, 1.0, 0.25]);
    let loaded: HdbscanModel = saved::from_json(&saved::to_json(&model)?)?;
    assert_eq!(loaded.tree(), model.tree());
    Ok(())
}

#[test]
fn one_mode_is_noise_unless_a_single_cluster_is_allowed() -> Result<()> {
    let x = normal_mat(1, 200, 2);
    assert_eq!(Hdbscan::new(60).fit(&x)?.n_clusters(), 0);
    let model = Hdbscan::new(60).allow_single_cluster(true).fit(&x)?;
    assert!(model.assignments().sizes()[0] >= 60);
    assert_eq!(model.predict(&[[0.0, 0.0], [9.0, 9.0]])?.codes(), [0, Assignments::TRIMMED]);
    Ok(())
}

#[test]
fn a_model_of_distances_takes_no_rows() -> Result<()> {
    let distances = Distances::from_condensed([1.0, 2.0, 1.0])?;
    let model = Hdbscan::new(2).fit_distances(&distances)?;
    assert_refused(model.predict(&[[0.0]]), ErrorKind::Unsupported, "fitted to distances");
    assert_refused(
        Hdbscan::new(4).fit_distances(&distances),
        ErrorKind::InvalidSetting,
        "at most 3",
    );
    Ok(())
}
