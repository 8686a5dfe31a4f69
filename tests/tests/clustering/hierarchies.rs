use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_compute::simd::Level;
use statlearn_core::saved;
use statlearn_tests::{assert_all_close, assert_relative};

use crate::{assert_refused, blobs};

const LINKAGES: [Linkage; 7] = [
    Linkage::Single,
    Linkage::Complete,
    Linkage::Average,
    Linkage::Weighted,
    Linkage::Ward,
    Linkage::Centroid,
    Linkage::Median,
];

/// Replays a tree on the full matrix: each merge must join a nearest pair, at its distance.
#[track_caller]
fn assert_valid(tree: &Dendrogram, distances: &Distances, linkage: Linkage) {
    let n = distances.n_points();
    let power =
        if matches!(linkage, Linkage::Ward | Linkage::Centroid | Linkage::Median) { 2 } else { 1 };
    let mut costs = Mat::from_fn(n, n, |i, j| distances.get(i, j).unwrap().powi(power));
    let (mut alive, mut slots, mut sizes) =
        (Vec::from_iter(0..n), Vec::from_iter(0..n), vec![1.0; n]);
    // For each cluster, the highest merge since it formed. No pair that was there then was nearer.
    let mut highest = vec![0.0_f64; n];
    assert_eq!(tree.n_leaves(), n);
    for merge in tree.merges() {
        let (a, b) = (slots[merge.left], slots[merge.right]);
        let least = costs[(a, b)];
        assert_all_close(&[merge.height.powi(power)], &[least], 1e-11);
        alive.iter().for_each(|&c| highest[c] = highest[c].max(least));
        for (own, &c) in [a, b].into_iter().flat_map(|own| alive.iter().map(move |c| (own, c))) {
            let passed = highest[own].min(highest[c]);
            assert!(
                own == c || passed <= costs[(c, own)] + 1e-11 * passed.max(1.0),
                "{linkage:?} passed a pair"
            );
        }
        highest[b] = 0.0;
        alive.retain(|&slot| slot != a);
        for &c in alive.iter().filter(|&&c| c != b) {
            let (ac, bc, na, nb, nc) = (costs[(a, c)], costs[(b, c)], sizes[a], sizes[b], sizes[c]);
            costs[(b, c)] = match linkage {
                Linkage::Single => ac.min(bc),
                Linkage::Complete => ac.max(bc),
                Linkage::Average => (na * ac + nb * bc) / (na + nb),
                Linkage::Weighted => (ac + bc) / 2.0,
                Linkage::Ward => ((na + nc) * ac + (nb + nc) * bc - nc * least) / (na + nb + nc),
                Linkage::Centroid => (na * ac + nb * bc - na * nb * least / (na + nb)) / (na + nb),
                _ => (ac + bc) / 2.0 - least / 4.0,
            };
            costs[(c, b)] = costs[(b, c)];
        }
        sizes[b] += sizes[a];
        assert_eq!(merge.size as f64, sizes[b]);
        slots.push(b);
    }
}

fn check_every_route(x: &Mat<f64>, metric: Metric) {
    let distances = Distances::new(x, metric).unwrap();
    for (index, linkage) in LINKAGES.into_iter().enumerate() {
        let method = Agglomerative::new(linkage).metric(metric);
        assert_valid(&method.fit_distances(&distances).unwrap(), &distances, linkage);
        if metric == Metric::Euclidean || index < 4 {
            assert_valid(&method.fit(x).unwrap(), &distances, linkage);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_linkage_is_valid_with_ties_and_duplicates(
        // A few points take other routes than many.
 values in prop::collection::vec(0..1000_u32, 3 * 730),
 n in prop_oneof![3 => 1..160_usize, 1 => 701..730_usize],
        p in 1..4_usize,
        levels in prop::sample::select(vec![2, 5, 30, 1000]),
        metric in prop::sample::select(vec![Metric::Euclidean, Metric::Manhattan]),
    ) {
        check_every_route(&Mat::from_fn(n, p, |i, j| f64::from(values[i * p + j] % levels)), metric);
    }
}

#[test]
fn every_linkage_is_valid_at_every_simd_level() {
    for level in Level::available() {
        level.run(|| check_every_route(&blobs(1, 140, 2, 3), Metric::Euclidean));
        level.run(|| check_every_route(&blobs(2, 70, 9, 3), Metric::Cosine));
        level.run(|| check_every_route(&blobs(3, 810, 7, 3), Metric::Euclidean));
    }
}

#[test]
fn every_linkage_is_valid_on_chains_and_hubs() {
    for n in [120, 720] {
        let chain = Mat::from_fn(n, 1, |i, _| 1.03_f64.powf(200.0 * i as f64 / n as f64));
        check_every_route(&chain, Metric::Euclidean);
        let hub = Mat::from_fn(n, n, |i, j| f64::from(i == j) * (1.0 + i as f64 / 50.0));
        check_every_route(&hub, Metric::Euclidean);
    }
}

#[test]
fn single_linkage_of_many_given_distances_is_valid() {
    let grid = Mat::from_fn(2100, 2, |i, j| (i * i * (3 + 4 * j) % [61, 47][j]) as f64);
    for x in [grid, blobs(4, 2100, 3, 5)] {
        let distances = Distances::new(&x, Metric::Euclidean).unwrap();
        let tree = Agglomerative::new(Linkage::Single).fit_distances(&distances).unwrap();
        assert_valid(&tree, &distances, Linkage::Single);
    }
}

#[test]
fn searches_on_many_points_agree_with_the_matrix() {
    for (seed, p) in [(1, 1), (2, 3), (3, 5), (4, 21)] {
        let mut x = blobs(seed, 1600, p, 5);
        (0..1600).for_each(|row| x[(row, 0)] += [0.0, 0.0, 30.0, 1e6][row % 4]);
        let cases = LINKAGES.map(|linkage| (linkage, Metric::Euclidean));
        for (linkage, metric) in cases
            .into_iter()
            .chain([Linkage::Single, Linkage::Average].map(|linkage| (linkage, Metric::Manhattan)))
        {
            let method = Agglomerative::new(linkage).metric(metric);
            let expected = method.fit_distances(&Distances::new(&x, metric).unwrap()).unwrap();
            assert_all_close(&method.fit(&x).unwrap().heights(), &expected.heights(), 1e-8);
        }
    }
}

#[test]
fn merging_before_the_matrix_changes_no_height() {
    for (linkage, metric, p) in [
        (Linkage::Average, Metric::Euclidean, 2),
        (Linkage::Average, Metric::Cosine, 21),
        (Linkage::Complete, Metric::Euclidean, 5),
        (Linkage::Weighted, Metric::Manhattan, 3),
    ] {
        let x = Features::from(&blobs(p as u64, 3100, p, 5))
            .select(&Vec::from_iter((0..3100).chain(0..200)))
            .unwrap();
        let method = Agglomerative::new(linkage).metric(metric);
        let expected = method.fit_distances(&Distances::new(&x, metric).unwrap()).unwrap();
        assert_all_close(&method.fit(&x).unwrap().heights(), &expected.heights(), 1e-12);
    }
}

#[test]
fn single_linkage_on_a_line_gives_nested_cuts() {
    let tree =
        Agglomerative::new(Linkage::Single).fit(Features::column(&[0.0, 1.0, 3.0, 7.0])).unwrap();
    assert_eq!(tree.heights(), [1.0, 2.0, 4.0]);
    let levels: Vec<_> = tree.levels().map(|cut| cut.labels().unwrap()).collect();
    assert_eq!(levels, [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 2], [0, 1, 2, 3]]);
    assert_eq!(tree.cophenetic().unwrap().condensed(), [1.0, 2.0, 4.0, 2.0, 4.0, 4.0]);
    assert_eq!(tree.to_newick(), "(3:4,(2:2,(0:1,1:1):1):2);");
    assert_eq!(
        tree.to_newick_with(&["a b", "it's", "c", ""]).unwrap(),
        "('':4,(c:2,('a b':1,'it''s':1):1):2);"
    );
    assert_eq!(
        tree.to_newick_with(&["a\nb", "c\r\nd", "e\0", "f"]).unwrap(),
        "(f:4,('e ':2,('a b':1,'c  d':1):1):2);"
    );
    assert_eq!(saved::from_bytes::<Dendrogram>(&saved::to_bytes(&tree).unwrap()).unwrap(), tree);
}

#[test]
fn a_cut_undoes_the_last_merge_even_where_heights_fall() {
    let tree =
        Agglomerative::new(Linkage::Centroid).fit(&[[0.0, 0.0], [2.0, 0.0], [1.0, 1.8]]).unwrap();
    assert_all_close(&tree.heights(), &[2.0, 1.8], 1e-15);
    assert!(!tree.is_monotone());
    assert_eq!(tree.cut(2).unwrap().labels().unwrap(), [0, 0, 1]);
}

#[test]
fn cuts_reach_the_ends_and_no_further() {
    let tree =
        Agglomerative::new(Linkage::Average).fit(Features::column(&[0.0, 3.0, 10.0])).unwrap();
    assert_eq!(tree.cut(3).unwrap().labels().unwrap(), [0, 1, 2]);
    assert_refused(tree.cut(0), ErrorKind::InvalidSetting, "n_clusters");
    assert_refused(tree.cut(4), ErrorKind::InvalidSetting, "n_clusters");
}

#[test]
fn one_row_and_extreme_units_work() {
    for linkage in LINKAGES {
        let method = Agglomerative::new(linkage);
        assert_eq!(method.fit(&[[1.0]]).unwrap().to_newick(), "0;");
        for (n, large, tolerance) in [(4, 1e300, 1e-14), (720, 1e290, 1e-12)] {
            let x = |unit: f64| Vec::from_iter((0..n).map(|i| [f64::from(i).powf(2.1) * unit]));
            let heights = |unit: f64| method.fit(&x(unit)).unwrap().heights();
            for unit in [1e-300, large] {
                let scaled = Vec::from_iter(heights(unit).iter().map(|height| height / unit));
                assert_relative(&scaled, &heights(1.0), tolerance);
            }
        }
    }
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    let n = 200_000;
    let tree = Agglomerative::new(Linkage::Single)
        .fit(&Mat::from_fn(n, 1, |i, _| (i * i) as f64))
        .unwrap();
    assert_eq!(tree.leaf_order()[..2], [n - 1, n - 2]);
    assert_eq!(tree.to_newick().matches('(').count(), n - 1);
    assert_eq!(tree.cut(2).unwrap().sizes(), [n - 1, 1]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let huge = Distances::from_rows(1 << 29, |_, _| ());
    assert_refused(huge, ErrorKind::TooLarge, "GB");
    assert_refused(
        Dendrogram::from_merges([(0, 1, 1.0), (1, 2, 2.0)]),
        ErrorKind::InvalidData,
        "already merged",
    );
    assert_refused(
        Dendrogram::from_merges([(0, 2, 1.0)]),
        ErrorKind::InvalidData,
        "does not exist",
    );
    assert_refused(Distances::from_condensed([1.0, 2.0]), ErrorKind::Shape, "2 distances");
    assert_refused(
        Distances::from_square(&[[0.0, 1.0], [2.0, 0.0]]),
        ErrorKind::InvalidData,
        "symmetric",
    );
    let x = [[1.0, 2.0], [0.0, 0.0]];
    assert_refused(Divisive::new().metric(Metric::Cosine).fit(&x), ErrorKind::InvalidData, "row 1");
    assert_refused(
        Agglomerative::new(Linkage::Ward).metric(Metric::Manhattan).fit(&x),
        ErrorKind::InvalidSetting,
        "metric",
    );
}

#[test]
fn divisive_heights_are_diameters_on_heavy_tails() {
    let noise = statlearn_tests::normal_mat(1, 400, 3);
    let x = Mat::from_fn(400, 3, |i, j| (3.0 * noise[(i, j)]).exp());
    let distances = Distances::new(&x, Metric::Euclidean).unwrap();
    let mut members: Vec<Vec<usize>> = (0..400).map(|leaf| vec![leaf]).collect();
    for merge in Divisive::new().fit_distances(&distances).unwrap().merges() {
        let both = [&members[merge.left][..], &members[merge.right]].concat();
        let pairs = both.iter().flat_map(|&a| both.iter().map(move |&b| (a, b)));
        let diameter = pairs.filter_map(|(a, b)| distances.get(a, b)).fold(0.0, f64::max);
        assert_eq!(merge.height, diameter);
        members.push(both);
    }
}
