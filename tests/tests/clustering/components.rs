use statlearn_clustering::*;
use statlearn_data::generate::Clusters;
use statlearn_tests::{assert_all_close, assert_close, normal};

use crate::{assert_refused, blobs, by_rows, squared_distance};

const SHAPE: [[f64; 2]; 2] = [[1.5, 0.6], [0.6, 0.6]];

/// A family that has forgotten how to take weights.
#[derive(Clone)]
struct Unweighted<C>(C);

impl<C: Component<Sample = [f64]>> UnweightedComponent for Unweighted<C> {
    type Sample = [f64];
    type Parameters = C::Parameters;

    fn log_density(&self, parameters: &C::Parameters, row: &[f64]) -> f64 {
        self.0.log_density(parameters, row)
    }

    fn fit(&self, rows: &[&[f64]]) -> Result<C::Parameters> {
        self.0.fit(
            SampleData::from_rows(&OwnedFeatures::from_rows(rows)?)?.view(),
            &vec![1.0; rows.len()],
        )
    }

    fn n_parameters(&self, components: &[C::Parameters]) -> usize {
        self.0.n_parameters(components)
    }
}

fn check_copies<C: Component<Sample = [f64]>>(family: C, summary: fn(C::Parameters) -> Vec<f64>) {
    let x = blobs(1, 41, 2, 2);
    let (rows, weights) = (
        SampleData::from_rows(&x).unwrap(),
        Vec::from_iter(normal(9, 41).iter().map(|z| z.abs().fract())),
    );
    let weighted = summary(family.fit(rows.view(), &weights).unwrap());
    let errors = [10, 100, 1000].map(|copies| {
        let copied = Replicated::new(Unweighted(family.clone()), copies).fit(rows.view(), &weights);
        squared_distance(&summary(copied.unwrap()), &weighted).sqrt()
    });
    assert!(errors[2] < 2e-3 && errors[2] < errors[0] / 10.0, "{errors:?}");
}

#[test]
fn copies_tend_to_the_weighted_fit() {
    check_copies(Gaussian::default(), |fit| {
        [fit.mean(), &by_rows(fit.covariance().unwrap().as_ref())].concat()
    });
    check_copies(Laplace::new(), |fit| [fit.center(), fit.scales()].concat());
    check_copies(EllipticalLaplace::new(), |fit| {
        [fit.center(), &by_rows(fit.shape().unwrap().as_ref())].concat()
    });
}

#[test]
fn a_weighted_gaussian_has_the_weighted_moments() {
    let rows = SampleData::from_rows(&[[0.0, 0.0], [4.0, 0.0], [0.0, 8.0]]).unwrap();
    let fit = Gaussian::default().regularization(0.0).fit(rows.view(), &[0.5, 0.25, 0.25]).unwrap();
    assert_all_close(fit.mean(), &[1.0, 2.0], 1e-14);
    assert_all_close(&by_rows(fit.covariance().unwrap().as_ref()), &[3.0, -2.0, -2.0, 12.0], 1e-14);
}

#[test]
fn an_unweighted_family_takes_part_in_soft_em() {
    let (x, labels) = (blobs(4, 60, 1, 2), Vec::from_iter((0..60).map(|row| row % 2)));
    let exact = Mixture::new(2).start_from_labels(&labels).max_iterations(5).fit(&x).unwrap();
    let copied = Mixture::of(Replicated::new(Unweighted(Gaussian::default()), 1000), 2);
    assert_all_close(
        copied.start_from_labels(&labels).max_iterations(5).fit(&x).unwrap().shares(),
        exact.shares(),
        2e-3,
    );
}

#[test]
fn laplace_densities_integrate_to_one() {
    fn mass<C: Component<Sample = [f64]>>(family: C, parameters: C::Parameters) -> f64 {
        let grid = Vec::from_iter(
            (0..250_000).map(|i| [i % 500, i / 500].map(|step| 0.1 * f64::from(step - 250))),
        );
        let densities =
            MixtureModel::new(family, &[1.0], &[parameters]).unwrap().log_densities(&grid).unwrap();
        densities.iter().map(|density| 0.01 * density.exp()).sum()
    }
    assert_close(
        mass(Laplace::new(), LaplaceParameters::new(&[1.0, 0.0], &[1.0, 2.0]).unwrap()),
        1.0,
        2e-3,
    );
    assert_close(
        mass(
            EllipticalLaplace::new(),
            EllipticalLaplaceParameters::new(&[1.0, 0.0], &SHAPE).unwrap(),
        ),
        1.0,
        2e-3,
    );
}

/// Fits generated rows, and then rows drawn from that fit. Both must recover the larger cluster.
fn check_recovery<C: Draw>(
    family: C,
    x: OwnedFeatures,
    summary: fn(&C::Parameters) -> Vec<f64>,
    expected: &[f64],
) {
    let mixture = Mixture::of(family, 2).restarts(2);
    let first = mixture.fit(&x).unwrap();
    let second = mixture.fit(&first.sample(20_000, 3).unwrap().0).unwrap();
    for model in [first, second] {
        let larger = usize::from(model.shares()[1] > 0.5);
        assert_close(model.shares()[larger], 0.7, 0.02);
        assert_all_close(&summary(&model.components()[larger]), expected, 0.07);
    }
}

#[test]
fn each_family_recovers_its_own_data() {
    let draw = |kind: Clusters, shape| {
        kind.cluster(0.7, &[0.0, 1.0], shape)
            .cluster(0.3, &[8.0, -6.0], shape)
            .generate(20_000, 1)
            .unwrap()
            .x
    };
    let expected = [0.0, 1.0, 1.5, 0.6, 0.6, 0.6];
    let gaussian = |fit: &GaussianParameters| {
        [fit.mean(), &by_rows(fit.covariance().unwrap().as_ref())].concat()
    };
    check_recovery(Gaussian::default(), draw(Clusters::gaussian(), &SHAPE), gaussian, &expected);
    let elliptical = |fit: &EllipticalLaplaceParameters| {
        [fit.center(), &by_rows(fit.shape().unwrap().as_ref())].concat()
    };
    check_recovery(
        EllipticalLaplace::new(),
        draw(Clusters::elliptical_laplace(), &SHAPE),
        elliptical,
        &expected,
    );
    let x = draw(Clusters::laplace(), &[[4.0, 0.0], [0.0, 0.25]]);
    check_recovery(
        Laplace::new(),
        x,
        |fit| [fit.center(), fit.scales()].concat(),
        &[0.0, 1.0, 2.0, 0.5],
    );

    let chances = [[0.9, 0.8, 0.1, 0.3, 0.0, 0.5], [0.2, 0.1, 0.7, 0.9, 0.6, 0.5]];
    let truth = MixtureModel::new(
        Bernoulli,
        &[0.7, 0.3],
        &chances.map(|p| BernoulliParameters::new(&p).unwrap()),
    )
    .unwrap();
    check_recovery(
        Bernoulli,
        truth.sample(20_000, 1).unwrap().0,
        |fit| fit.probabilities().to_vec(),
        &chances[0],
    );
    assert_refused(
        truth.predict(&[[0.0, 1.0, 0.5, 0.0, 0.0, 0.0]]),
        ErrorKind::InvalidData,
        "row 0, column 2",
    );
}
