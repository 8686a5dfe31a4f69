//! Each convex solver meets the conditions for an optimum, computed here by plain loops.

use proptest::prelude::*;
use statlearn_core::{Axis, Compressed};
use statlearn_linear_models::faer::Mat;
use statlearn_linear_models::*;
use statlearn_tests::{normal, normal_mat};

#[derive(Debug, Clone, Copy)]
struct Problem {
    seed: u64,
    n: usize,
    p: usize,
    correlation: f64,
    /// Entries nearer 0 than this are dropped; above 0, the matrix is passed as sparse.
    cutoff: f64,
    /// Whether the columns are log-normal, with a few huge entries.
    is_skewed: bool,
    /// 0 for squared loss, 1 for Poisson, and otherwise the number of classes.
    kind: usize,
    intercept: bool,
    l1_ratio: f64,
    /// The penalty on the mean loss.
    lambda: f64,
}

const WIDE: Problem = Problem {
    seed: 7,
    n: 300,
    p: 2000,
    correlation: 0.8,
    cutoff: 0.0,
    is_skewed: false,
    kind: 0,
    intercept: true,
    l1_ratio: 1.0,
    lambda: 0.01,
};

impl Problem {
    fn x(&self) -> Mat<f64> {
        let z = normal_mat(self.seed, self.n, self.p + 1);
        let entry = |i, j: usize| {
            z[(i, j + 1)] * (1.0 - self.correlation).sqrt()
                + z[(i, j / 8)] * self.correlation.sqrt()
        };
        Mat::from_fn(self.n, self.p, |i, j| match entry(i, j) {
            entry if entry.abs() < self.cutoff => 0.0,
            entry if self.is_skewed => (2.0 * entry).exp(),
            entry => entry + 0.3,
        })
    }

    fn y(&self, x: &Mat<f64>) -> Vec<f64> {
        let target =
            |(i, noise): (usize, f64)| match (self.kind, x[(i, 0)] - x[(i, self.p / 2)] + noise) {
                (0, signal) => signal,
                (1, signal) => (0.5 * signal).exp().floor() + f64::from(i == 0),
                (k, _) if i < k => i as f64,
                (k, signal) => (signal.floor().rem_euclid(2.0 * k as f64) / 2.0).floor(),
            };
        normal(self.seed + 1, self.n).into_iter().enumerate().map(target).collect()
    }

    /// The means and the slopes of the fit: a column of each for each linear predictor.
    fn fit(&self, data: Data<'_, f64>) -> (Mat<f64>, Mat<f64>) {
        let (net, l2) = (
            ElasticNet::new(self.lambda, self.l1_ratio).intercept(self.intercept),
            self.lambda * data.total_weight(),
        );
        if self.kind < 2 {
            let family = [Family::gaussian(), Family::poisson()][self.kind];
            let model = if self.l1_ratio > 0.0 {
                net.family(family).fit_with(data)
            } else {
                Glm::new(family).l2(l2).intercept(self.intercept).fit_with(data)
            }
            .unwrap();
            let means = model.predict(data.x()).unwrap();
            return (
                Mat::from_fn(self.n, 1, |i, _| means[i]),
                Mat::from_fn(self.p, 1, |j, _| model.coefficients()[j]),
            );
        }
        let labels = labels_from_floats(data.y()).unwrap();
        let data = data.with_y(&labels);
        let model = if self.l1_ratio > 0.0 {
            net.classifier().fit_with(data)
        } else {
            Logistic::new().l2(l2).intercept(self.intercept).fit_with(data)
        }
        .unwrap();
        let (probabilities, slopes) =
            (model.probabilities(data.x()).unwrap(), model.coefficients().transpose());
        (
            probabilities.subcols(self.kind - slopes.ncols(), slopes.ncols()).to_owned(),
            slopes.to_owned(),
        )
    }

    /// The largest violation of optimality, on the scale of the mean loss.
    fn violation(&self) -> f64 {
        let x = self.x();
        let (y, sparse) = (self.y(&x), Compressed::new(&x, Axis::Columns).unwrap());
        let weights = crate::cycling_weights(self.n);
        let data = Data::new(
            if self.cutoff > 0.0 { Features::from(&sparse) } else { Features::from(&x) },
            &y,
        )
        .weights(&weights);
        let ((means, slopes), total, mut worst) = (self.fit(data), data.total_weight(), 0.0_f64);
        for k in 0..slopes.ncols() {
            let target = |i: usize| if self.kind > 2 { f64::from(y[i] == k as f64) } else { y[i] };
            let pulls: Vec<f64> =
                (0..self.n).map(|i| weights[i] * (means[(i, k)] - target(i)) / total).collect();
            worst = worst.max(f64::from(self.intercept) * pulls.iter().sum::<f64>().abs());
            for (column, &slope) in x.col_iter().zip(slopes.col(k).iter()) {
                let gradient = column.iter().zip(&pulls).map(|(x, pull)| x * pull).sum::<f64>()
                    + self.lambda * (1.0 - self.l1_ratio) * slope;
                let l1 = self.lambda * self.l1_ratio;
                worst = worst.max(if slope == 0.0 {
                    gradient.abs() - l1
                } else {
                    (gradient + l1 * slope.signum()).abs()
                });
            }
        }
        worst
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, failure_persistence: None, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn small_problems_are_solved_almost_to_rounding(
        (seed, n, p) in (0..1_000_000_u64, 6..60_usize, 1..130_usize),
        correlation in prop::sample::select(vec![0.0, 0.7, 0.999, 1.0]),
        cutoff in prop::sample::select(vec![0.0, 1.0]),
        (kind, intercept) in (0..5_usize, any::<bool>()),
        l1_ratio in prop::sample::select(vec![0.0, 0.3, 1.0]),
        log_lambda in -7.0..0.0_f64,
    ) {
        let problem = Problem { seed, n, p, correlation, cutoff, is_skewed: false, kind, intercept, l1_ratio, lambda: log_lambda.exp() };
        let violation = problem.violation();
        prop_assert!(violation < 1e-6, "{violation:e} in {problem:?}");
    }

    /// Some classes are then fitted to within rounding, and the rows' curvatures span many decades.
    #[test]
    fn separable_classes_are_solved_under_tiny_penalties(
        (seed, n, p) in (0..1_000_000_u64, 10..24_usize, 2..9_usize),
        correlation in prop::sample::select(vec![0.0, 0.9999]),
        (kind, is_skewed) in (2..10_usize, any::<bool>()),
        log_lambda in -14.0..-9.0_f64,
    ) {
        let problem = Problem { seed, n, p, correlation, is_skewed, kind, lambda: log_lambda.exp(), ..WIDE };
        let violation = problem.violation();
        prop_assert!(violation < 1e-6, "{violation:e} in {problem:?}");
    }

}

#[test]
fn large_problems_meet_the_tolerance_by_every_route() {
    let sparse = Problem { n: 1500, p: 2500, cutoff: 2.5, lambda: 1e-3, correlation: 0.3, ..WIDE };
    let tall = Problem { n: 30_000, p: 40, lambda: 1e-4, ..WIDE };
    for shape in [WIDE, sparse, tall] {
        for (kind, l1_ratio) in
            [(0, 1.0), (0, 0.2), (1, 0.0), (1, 0.9), (2, 1.0), (2, 0.0), (3, 0.5), (3, 0.0)]
        {
            let problem = Problem { kind, l1_ratio, ..shape };
            let violation = problem.violation();
            assert!(
                violation < if l1_ratio > 0.0 { 1e-4 } else { 1e-7 },
                "{violation:e} in {problem:?}"
            );
        }
    }
}

#[test]
fn many_classes_meet_the_tolerance_with_few_and_with_many_slopes() {
    for (l1_ratio, lambda) in [(1.0, 0.03), (1.0, 1e-3), (0.05, 0.01)] {
        let problem = Problem {
            seed: 3,
            n: 700,
            p: 250,
            correlation: 0.5,
            kind: 8,
            l1_ratio,
            lambda,
            ..WIDE
        };
        let violation = problem.violation();
        assert!(violation < 1e-4, "{violation:e} in {problem:?}");
    }
}

#[test]
fn many_classes_meet_the_tolerance_on_skewed_and_on_almost_equal_columns() {
    for (is_skewed, correlation) in [(true, 0.0), (false, 0.9999)] {
        let problem =
            Problem { n: 150, p: 120, correlation, is_skewed, kind: 9, lambda: 1e-5, ..WIDE };
        let violation = problem.violation();
        assert!(violation < 1e-4, "{violation:e} in {problem:?}");
    }
}
