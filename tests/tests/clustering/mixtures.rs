use statlearn_clustering::faer::Mat;
use statlearn_clustering::*;
use statlearn_compute::simd::Level;
use statlearn_core::saved;
use statlearn_linalg_utils::{Cholesky, SymmetricEigen};
use statlearn_tests::{assert_all_close, assert_close};

use crate::{assert_refused, blobs, by_rows, three_clusters};

fn plain() -> Gaussian {
    Gaussian::default().regularization(0.0)
}

#[track_caller]
fn assert_bound_rises(trace: &[Iteration]) {
    let bounds: Vec<f64> =
        trace.iter().flat_map(|step| [step.bound_after_e, step.bound_after_m]).collect();
    assert!(
        bounds.len() > 4 && bounds.is_sorted_by(|a, b| *a <= b + 1e-11 * b.abs()),
        "{bounds:?}"
    );
}

#[test]
fn the_lower_bound_never_falls() {
    let x = blobs(1, 500, 3, 4);
    let labels: Vec<usize> = (0..500).map(|row| (row % 4).min(2)).collect();
    for trim in [0.0, 0.1] {
        for covariance in Covariance::ALL {
            let soft = Mixture::of(Gaussian::new(covariance).regularization(0.0), 3)
                .trim(trim)
                .start_from_labels(&labels);
            assert_bound_rises(soft.fit(&x).unwrap().trace());
            assert_bound_rises(soft.hard().fit(&x).unwrap().trace());
        }
        assert_bound_rises(
            Mixture::of(Laplace::new(), 3)
                .trim(trim)
                .start_from_labels(&labels)
                .fit(&x)
                .unwrap()
                .trace(),
        );
        assert_bound_rises(
            Mixture::of(EllipticalLaplace::new(), 3)
                .trim(trim)
                .start_from_labels(&labels)
                .fit(&x)
                .unwrap()
                .trace(),
        );
        assert_bound_rises(
            Mixture::of(plain().max_eigenvalue_ratio(1.5), 3)
                .trim(trim)
                .start_from_labels(&labels)
                .fit(&x)
                .unwrap()
                .trace(),
        );
    }
}

#[test]
fn the_trace_follows_its_definitions() {
    let x = blobs(2, 90, 2, 2);
    let rows = by_rows(x.as_ref());
    let start =
        [0, 1].map(|row| GaussianParameters::spherical(&rows[2 * row..][..2], 2.0).unwrap());
    let before = MixtureModel::new(plain(), &[0.4, 0.6], &start).unwrap();
    let after = Mixture::of(plain(), 2)
        .start_from(before.shares(), &start)
        .max_iterations(1)
        .fit(&x)
        .unwrap();
    let (q, labels) =
        (before.probabilities(&x).unwrap(), before.predict(&x).unwrap().labels().unwrap());
    let density = |model: &MixtureModel, i: usize, j: usize| {
        plain().log_density(&model.components()[j], &rows[2 * i..][..2])
    };
    let bound = |model: &MixtureModel| {
        let term = |i, j| {
            q[(i, j)] * (f64::ln(model.shares()[j]) + density(model, i, j) - f64::ln(q[(i, j)]))
        };
        (0..90).map(|i| term(i, 0) + term(i, 1)).sum::<f64>()
    };
    let step = after.trace()[0];
    let own: f64 = (0..90).map(|i| density(&before, i, labels[i])).sum();
    assert_all_close(
        &[step.log_likelihood, step.bound_after_e, step.bound_after_m, step.own_log_likelihood],
        &[bound(&before), bound(&before), bound(&after), own],
        1e-12,
    );
    assert!(!after.report().converged());
}

#[test]
fn one_gaussian_matches_the_textbook_at_every_simd_level() {
    for (n, p) in [(5, 1), (70, 3), (333, 9), (9000, 18)] {
        let x = blobs(3, n, p, 2);
        let mean: Vec<f64> = x.col_iter().map(|column| column.sum() / n as f64).collect();
        let gap = |i: usize, j: usize| x[(i, j)] - mean[j];
        let covariance = Mat::from_fn(p, p, |a, b| {
            (0..n).map(|i| gap(i, a) * gap(i, b)).sum::<f64>() / n as f64
        });
        let log_determinant = Cholesky::new(covariance.as_ref()).unwrap().log_determinant();
        let likelihood =
            -0.5 * n as f64 * (p as f64 * (1.0 + std::f64::consts::TAU.ln()) + log_determinant);
        for level in Level::available() {
            let model = level.run(|| Mixture::of(plain(), 1).restarts(1).fit(&x)).unwrap();
            assert_all_close(model.components()[0].mean(), &mean, 1e-12);
            assert_all_close(
                &by_rows(model.components()[0].covariance().unwrap().as_ref()),
                &by_rows(covariance.as_ref()),
                1e-12,
            );
            assert_close(model.log_likelihood(), likelihood, 1e-12);
        }
    }
}

#[test]
fn densities_neither_overflow_nor_vanish() {
    let narrow = GaussianParameters::new(
        &[0.0; 100],
        &Mat::from_fn(100, 100, |i, j| f64::from(i == j) * 1e-8),
    )
    .unwrap();
    let model = MixtureModel::new(plain(), &[1.0], &[narrow]).unwrap();
    assert_all_close(&model.log_densities(&[[0.0; 100]]).unwrap(), &[829.140184], 1e-9);
    let pair = [0.0, 1.0].map(|mean| GaussianParameters::spherical(&[mean], 1.0).unwrap());
    let model = MixtureModel::new(plain(), &[1.0, 1.0], &pair).unwrap();
    assert_all_close(&model.log_densities(&[[1000.0]]).unwrap(), &[-499_002.112_086], 1e-12);
    assert_refused(model.predict(&[[1e200]]), ErrorKind::Numerical, "sample 0");
    assert_refused(model.predict(&[[0.0, 0.0]]), ErrorKind::Shape, "2 columns");
}

#[test]
fn one_column_or_few_rows_fit() {
    let model =
        Mixture::of(plain(), 2).fit(Features::column(&[0.0, 1.0, 2.0, 10.0, 11.0, 12.0])).unwrap();
    for (row, mean) in [(0, 1.0), (5, 11.0)] {
        let component = &model.components()[model.assignments().get(row).unwrap()];
        assert_all_close(
            &[component.mean()[0], component.variances()[0]],
            &[mean, 2.0 / 3.0],
            1e-12,
        );
    }
    let identity = Mat::<f64>::identity(4, 4);
    let model = Mixture::new(2).fit(&identity).unwrap();
    assert!(model.log_likelihood().is_finite() && model.report().notes()[0].contains("collapsed"));
    assert_refused(Mixture::of(plain(), 2).fit(&identity), ErrorKind::Degenerate, "regularization");
}

#[test]
fn an_emptied_component_is_reported() {
    let start = [0.0, 1e4].map(|mean| GaussianParameters::spherical(&[mean], 1.0).unwrap());
    let model = Mixture::new(2).start_from(&[1.0, 1.0], &start).fit(&blobs(1, 30, 1, 1)).unwrap();
    assert_eq!(model.shares(), [1.0, 0.0]);
    assert!(model.report().notes()[0].contains("component 1 emptied"));
}

#[test]
fn the_eigenvalue_bound_holds_and_is_the_likeliest() {
    // Variances 1 and 100 of equal weight: m = (1 + 100/4)/2.
    let x = Features::column(&[-1.0, 1.0, 990.0, 1010.0]);
    let model = Mixture::of(plain().max_eigenvalue_ratio(4.0), 2)
        .start_from_labels(&[0, 0, 1, 1])
        .fit(x)
        .unwrap();
    assert_all_close(&[0, 1].map(|j| model.components()[j].variances()[0]), &[13.0, 52.0], 1e-12);

    let model = Mixture::of(plain().max_eigenvalue_ratio(2.0), 3)
        .fit(&three_clusters().generate(600, 1).unwrap().x)
        .unwrap();
    let spectrum = |c: &GaussianParameters| {
        SymmetricEigen::new(c.covariance().unwrap().as_ref()).unwrap().values
    };
    let mut values: Vec<f64> = model.components().iter().flat_map(spectrum).collect();
    values.sort_by(f64::total_cmp);
    assert_close(values[5] / values[0], 2.0, 1e-12);
}

#[test]
fn units_and_shifts_do_not_change_the_clusters() {
    let x =
        three_clusters().outliers(0.05, -10.0..10.0).generate(300, 2).unwrap().x.to_mat().unwrap();
    let moved = Mat::from_fn(300, 2, |i, j| [x[(i, 0)] * 1e-12, x[(i, 1)] + 1e9][j]);
    let mixture = Mixture::new(3).trim(0.1).restarts(1);
    assert_eq!(mixture.fit(&x).unwrap().assignments(), mixture.fit(&moved).unwrap().assignments());
}

#[test]
fn weights_are_copies_under_every_trimming_rule() {
    let x = blobs(5, 200, 2, 3);
    let weights: Vec<f64> = (0..200).map(|row| f64::from(row % 4)).collect();
    let copies = Features::from(&x)
        .select(&Vec::from_iter((0..200).flat_map(|row| vec![row; row % 4])))
        .unwrap();
    for rule in [Trimming::Weighted, Trimming::BestComponent, Trimming::WithinCluster] {
        let mixture = Mixture::new(3).trim(0.11).trimming(rule).restarts(1).max_iterations(20);
        let (weighted, copied) = (
            mixture.fit_with(Data::unlabeled(&x).weights(&weights)).unwrap(),
            mixture.fit(&copies).unwrap(),
        );
        assert_all_close(weighted.shares(), copied.shares(), 1e-10);
        assert_close(weighted.bic(), copied.bic(), 1e-10);
    }
}

#[test]
fn a_saved_mixture_predicts_the_same() {
    let x = blobs(7, 100, 3, 2);
    for covariance in Covariance::ALL {
        let model = Mixture::of(Gaussian::new(covariance), 2).hard().trim(0.1).fit(&x).unwrap();
        let loaded: MixtureModel = saved::from_json(&saved::to_json(&model).unwrap()).unwrap();
        assert_eq!(&loaded.predict(&x).unwrap(), model.assignments());
        assert_eq!(loaded.log_densities(&x).unwrap(), model.log_densities(&x).unwrap());
        assert_eq!((loaded.trace(), loaded.icl()), (model.trace(), model.icl()));
    }
    let bytes = saved::to_bytes(&Mixture::of(Laplace::new(), 2).fit(&x).unwrap()).unwrap();
    assert!(saved::from_bytes::<MixtureModel<Laplace>>(&bytes).is_ok());
    assert_refused(saved::from_bytes::<MixtureModel>(&bytes), ErrorKind::SavedModel, "Laplace");
}

/// scikit-learn expands the squares for these covariances, and loses such a variance.
#[test]
fn a_small_variance_survives_a_large_mean() {
    let x = [[1e8, -1e8], [1e8 + 1.0, -1e8], [1e8, 1.0 - 1e8], [1e8 + 1.0, 1.0 - 1e8]];
    let start = [GaussianParameters::spherical(&[0.0, 0.0], 1.0).unwrap()];
    for covariance in Covariance::ALL {
        let mixture = Mixture::of(Gaussian::new(covariance).regularization(0.0), 1);
        let model = mixture.start_from(&[1.0], &start).max_iterations(1).fit(&x).unwrap();
        assert_all_close(&model.components()[0].variances(), &[0.25; 2], 1e-14);
    }
}
