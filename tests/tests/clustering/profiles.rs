use statlearn_clustering::*;
use statlearn_core::saved;
use statlearn_data::generate::{Reads, binary_profiles};
use statlearn_tests::assert_close;

use crate::assert_refused;

type Model = MixtureModel<BinaryProfile>;

fn draw(source: Reads<'_>, coverage: f64, seed: u64) -> Vec<Read> {
    let reads = source.flip_rate(0.05).generate(coverage, seed).unwrap();
    reads.iter().map(|read| Read::new(read.start, &read.bits)).collect()
}

/// The share of bits that are right, when the profiles are matched by the order of their shares.
fn accuracy(model: &Model, truth: &[Vec<bool>]) -> f64 {
    let mut order = Vec::from_iter(0..truth.len());
    order.sort_by(|&a, &b| model.shares()[b].total_cmp(&model.shares()[a]));
    let pairs = order
        .iter()
        .zip(truth)
        .flat_map(|(&j, truth)| model.components()[j].bits().iter().zip(truth));
    pairs.filter(|(a, b)| a == b).count() as f64 / (truth.len() * truth[0].len()) as f64
}

/// The mean accuracy, larger share and flip rate over a few data sets.
fn outcome(mixture: Mixture<BinaryProfile>, coverage: f64, seeds: u64) -> [f64; 3] {
    let mut means = [0.0; 3];
    for seed in 0..seeds {
        let truth = binary_profiles(2, 1000, 20.0, seed).unwrap();
        let model = mixture.fit(&draw(Reads::new(&truth, &[0.7, 0.3]), coverage, seed)).unwrap();
        let figures = [
            accuracy(&model, &truth),
            model.shares()[0].max(model.shares()[1]),
            model.components()[0].flip_rate(),
        ];
        means.iter_mut().zip(figures).for_each(|(mean, figure)| *mean += figure / seeds as f64);
    }
    println!("at coverage {coverage}: {means:?}");
    means
}

#[test]
fn soft_em_recovers_the_profiles() {
    let family = BinaryProfile::new(1000);
    let [accuracy, share, flip_rate] = outcome(Mixture::of(family, 2).restarts(2), 100.0, 3);
    assert!(accuracy >= 0.999);
    assert_close(share, 0.7, 0.01);
    assert_close(flip_rate, 0.05, 0.003);
    assert!(outcome(Mixture::of(family, 2).restarts(2), 20.0, 8)[0] >= 0.98);
    assert!(outcome(Mixture::of(family.mean_run_length(20.0), 2).restarts(2), 20.0, 8)[0] >= 0.99);
}

#[test]
fn hard_em_is_biased_at_any_coverage() {
    for coverage in [20.0, 100.0] {
        let [accuracy, share, _] =
            outcome(Mixture::of(BinaryProfile::new(1000), 2).hard().restarts(2), coverage, 3);
        assert!((0.8..0.93).contains(&accuracy) && share > 0.75);
    }
}

#[test]
fn the_search_finds_the_best_of_all_profiles() {
    let truth = binary_profiles(2, 5, 2.0, 1).unwrap();
    let reads: Vec<Read> = (1..=3)
        .flat_map(|width| draw(Reads::new(&truth, &[0.6, 0.4]).width(width), 4.0, 2))
        .collect();
    let model = Mixture::of(BinaryProfile::new(5), 2).fit(&reads).unwrap();
    let profile = |code: usize| {
        Profile::new(
            &[0, 1, 2, 3, 4].map(|site| code >> site & 1 == 1),
            model.components()[0].flip_rate(),
        )
    };
    for code in 0..1024 {
        let other = MixtureModel::new(
            *model.family(),
            model.shares(),
            &[profile(code).unwrap(), profile(code >> 5).unwrap()],
        );
        assert!(
            other.unwrap().log_densities(&reads).unwrap().iter().sum::<f64>()
                <= model.log_likelihood() + 1e-9
        );
    }
}

#[test]
fn wide_reads_and_more_profiles_work() {
    for (shares, width) in [(&[0.7, 0.3][..], 70), (&[0.6, 0.28, 0.12], 3)] {
        let truth = binary_profiles(shares.len(), 400, 20.0, 4).unwrap();
        let mixture =
            Mixture::of(BinaryProfile::new(400).mean_run_length(20.0), shares.len()).restarts(3);
        let model = mixture.fit(&draw(Reads::new(&truth, shares).width(width), 150.0, 4)).unwrap();
        assert!(accuracy(&model, &truth) > 0.98, "{}", accuracy(&model, &truth));
    }
}

#[test]
fn sites_have_probabilities_unless_uncovered() {
    let reads =
        [[true, true], [true, true], [true, true], [true, false]].map(|bits| Read::new(0, &bits));
    let model = Mixture::of(BinaryProfile::new(3), 1).fit(&reads).unwrap();
    let loaded: Model = saved::from_json(&saved::to_json(&model).unwrap()).unwrap();
    assert_eq!(loaded.components(), model.components());
    // One flip in eight makes each vote worth odds of 7, and the second site has a lead of two.
    let probabilities = model.components()[0].probabilities();
    assert_close(probabilities[1].unwrap(), 49.0 / 50.0, 1e-12);
    assert_eq!(probabilities[2], None);
    assert_refused(model.predict(&[Read::new(2, &[true, true])]), ErrorKind::InvalidData, "read 0");
}
