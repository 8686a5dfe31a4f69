//! PCA, k-means and mixtures.

use statlearn::clustering::{GaussianParameters, MixtureModel};
use statlearn::data::Column;
use statlearn::prelude::*;
use statlearn_tests::{assert_all_close, assert_close, assert_error, assert_relative, normal};

use crate::{MANY, TOLERANCE, chunks, entries, sources, table};

#[test]
fn principal_components() {
    for (table, source) in sources() {
        for pca in [Pca::new(2), Pca::all().standardize(true)] {
            let pipeline = pca.formula("~ a + b + y + time").weights("w");
            let streamed = pipeline.fit_stream(&source).unwrap();
            let expected = pipeline.fit(&table).unwrap();
            assert_relative(streamed.variances(), expected.variances(), TOLERANCE);
            assert_all_close(&entries(streamed.axes()), &entries(expected.axes()), TOLERANCE);
        }
    }
}

#[test]
fn a_tiny_component_keeps_its_digits() {
    let table = table(300);
    let pipeline = Pca::all().formula("~ a + I(a + 1e-6 * y)");
    let source = chunks(&table, 7);
    assert_relative(
        pipeline.fit_stream(&source).unwrap().variances(),
        pipeline.fit(&table).unwrap().variances(),
        TOLERANCE,
    );
    assert_eq!(source.n_passes(), 2);
}

#[test]
fn lloyd_takes_the_steps_that_it_takes_in_memory() {
    // The last two centers start without rows.
    let starts: [&[[f64; 2]]; 2] =
        [&[[0.0, 0.0], [1.0, 1.0], [-1.0, 2.0]], &[[0.0, 0.0], [90.0, 0.0], [0.0, 90.0]]];
    for (table, source) in sources() {
        for start in starts {
            let pipeline =
                KMeans::new(3).start_from(start).max_iterations(25).formula("~ a + y").weights("w");
            let streamed = pipeline.fit_stream(&source).unwrap();
            let expected = pipeline.fit(&table).unwrap();
            assert_all_close(&entries(streamed.centers()), &entries(expected.centers()), TOLERANCE);
            assert_close(streamed.inertia(), expected.inertia(), TOLERANCE);
            assert_eq!(streamed.report(), expected.report());
        }
    }
}

#[test]
fn few_rows_get_the_random_starts_that_they_get_in_memory() {
    let table = table(300);
    let source = chunks(&table, 7);
    let means = KMeans::new(4).formula("~ a + y");
    assert_all_close(
        &entries(means.fit_stream(&source).unwrap().centers()),
        &entries(means.fit(&table).unwrap().centers()),
        TOLERANCE,
    );
    let mixture = Mixture::new(2).formula("~ a + y");
    assert_same_mixture(&mixture.fit_stream(&source).unwrap(), &mixture.fit(&table).unwrap());
}

#[test]
fn seeding_finds_a_cluster_of_one_far_row() {
    let n = 10 * MANY;
    let mut x = Vec::from_iter(
        normal(1, n).iter().enumerate().map(|(row, noise)| noise + 30.0 * (row % 2) as f64),
    );
    x[n / 2] = 1e5;
    let source = chunks(&Table::new(vec![Column::numeric("x", x)]).unwrap(), 50_000);
    for seed in 0..3 {
        let mut centers = entries(
            KMeans::new(3).seed(seed).formula("~ x").fit_stream(&source).unwrap().centers(),
        );
        centers.sort_by(f64::total_cmp);
        assert_all_close(&centers, &[0.0, 30.0, 1e5], 0.01);
    }
}

#[track_caller]
fn assert_same_mixture(streamed: &MixtureModel, expected: &MixtureModel) {
    assert_all_close(streamed.shares(), expected.shares(), TOLERANCE);
    assert_close(streamed.log_likelihood(), expected.log_likelihood(), TOLERANCE);
    for (streamed, expected) in streamed.components().iter().zip(expected.components()) {
        assert_all_close(streamed.mean(), expected.mean(), TOLERANCE);
        let [streamed, expected] =
            [streamed, expected].map(|it| entries(it.covariance().unwrap().as_ref()));
        assert_all_close(&streamed, &expected, TOLERANCE);
    }
    let bounds =
        |model: &MixtureModel| Vec::from_iter(model.trace().iter().map(|step| step.bound_after_m));
    assert_all_close(&bounds(streamed), &bounds(expected), TOLERANCE);
}

#[test]
fn em_takes_the_steps_that_it_takes_in_memory() {
    let start = [[-1.0, 1000.0], [1.0, 1000.5]]
        .map(|mean| GaussianParameters::spherical(&mean, 1.0).unwrap());
    for (table, source) in sources() {
        for (index, covariance) in Covariance::ALL.into_iter().enumerate() {
            let mixture = Mixture::of(Gaussian::new(covariance), 2)
                .start_from(&[1.0, 1.0], &start)
                .max_iterations(6);
            let pipeline =
                if index == 1 { mixture.hard() } else { mixture }.formula("~ y + b").weights("w");
            assert_same_mixture(
                &pipeline.fit_stream(&source).unwrap(),
                &pipeline.fit(&table).unwrap(),
            );
        }
    }
}

#[test]
fn a_mixture_goes_on_from_its_sample_to_the_maximum() {
    let x = Vec::from_iter(
        normal(1, MANY)
            .iter()
            .enumerate()
            .map(|(row, noise)| noise + 6.0 * f64::from(row % 4 == 0)),
    );
    let table = Table::new(vec![Column::numeric("x", x)]).unwrap();
    let pipeline = Mixture::new(2).tolerance(1e-12).formula("~ x");
    assert_close(
        pipeline.fit_stream(&chunks(&table, 9000)).unwrap().log_likelihood(),
        pipeline.fit(&table).unwrap().log_likelihood(),
        1e-10,
    );
}

#[test]
fn trimming_and_too_few_rows_are_refused() {
    let source = chunks(&table(300), 50);
    assert_error(KMeans::new(2).trim(0.1).formula("~ a").fit_stream(&source), &["trim"]);
    assert_error(Mixture::new(2).trim(0.1).formula("~ a").fit_stream(&source), &["trim"]);
    assert_error(KMeans::new(6).formula("~ time").fit_stream(&source), &["distinct"]);
}
