use statlearn_linalg_utils::SymmetricEigen;
use statlearn_linear_models::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative, normal, normal_mat};

use crate::all_coefficients;

const FAMILIES: [Family; 6] = [
    Family::gaussian(),
    Family::binomial(),
    Family::poisson(),
    Family::gamma(),
    Family::inverse_gaussian(),
    Family::negative_binomial(2.5),
];

#[test]
fn binomial_counts_equal_their_rows_of_zeros_and_ones() {
    let (x, successes, trials) =
        ([[0.0], [1.0], [2.0], [3.0]], [1.0, 2.0, 2.0, 5.0], [5.0, 6.0, 3.0, 6.0]);
    let counts = Data::new(&x, &successes).trials(&trials);
    let rows = (0..4).flat_map(|row| {
        (0..trials[row] as usize).map(move |trial| (x[row], (trial as f64) < successes[row]))
    });
    let (long_x, outcomes): (Vec<[f64; 1]>, Vec<bool>) = rows.unzip();
    let grouped = Glm::new(Family::binomial()).fit_with(counts).unwrap().inference(counts).unwrap();
    let single = Logistic::new()
        .fit(&long_x, &outcomes)
        .unwrap()
        .inference(Data::new(&long_x, &outcomes))
        .unwrap();
    for (a, b) in grouped.terms().iter().zip(single.terms()) {
        assert_relative(&[a.estimate, a.standard_error], &[b.estimate, b.standard_error], 1e-10);
    }
    assert!(single.deviance() > grouped.deviance() + 1.0);
}

#[test]
fn the_exponential_form_gives_the_mean_the_variance_and_a_density() {
    for family in FAMILIES {
        let (mean, step) = (0.4, 1e-4);
        let theta = family.natural_parameter(mean);
        let [below, at, above] = [-step, 0.0, step].map(|change| family.cumulant(theta + change));
        assert_close((above - below) / (2.0 * step), mean, 1e-7);
        assert_close((above - 2.0 * at + below) / (step * step), family.variance(mean), 1e-6);

        let density = |y: f64| {
            ((y * theta - at) / family.scale(0.2, 3.0) + family.log_base_measure(y, 0.2, 3.0)).exp()
        };
        let total: f64 = match family.distribution() {
            Distribution::Binomial => (0..=3).map(|k| density(f64::from(k) / 3.0)).sum(),
            Distribution::Gaussian => {
                (-3000..3000).map(|k| density(f64::from(k) / 1e3) / 1e3).sum()
            }
            _ if family.has_dispersion() => {
                (1..5000).map(|k| density(f64::from(k) / 1e3) / 1e3).sum()
            }
            _ => (0..100).map(|k| density(f64::from(k) / 3.0)).sum(),
        };
        assert_close(total, 1.0, 1e-9);
        let at_y =
            0.7 * family.natural_parameter(0.7) - family.cumulant(family.natural_parameter(0.7));
        assert_close(family.deviance(0.7, mean), 2.0 * (at_y - (0.7 * theta - at)), 1e-13);
    }
    for family in &FAMILIES[..3] {
        assert_close(family.link().predictor(0.4), family.natural_parameter(0.4), 1e-15);
    }
}

#[test]
fn gradients_and_hessians_match_differences_under_every_link() {
    let (x, y) = (
        normal_mat(1, 11, 2),
        normal(2, 11).iter().map(|z| 0.5 + 0.4 * z.tanh()).collect::<Vec<f64>>(),
    );
    let links = [
        Link::Identity,
        Link::Log,
        Link::Inverse,
        Link::InverseSquare,
        Link::Logit,
        Link::Probit,
        Link::ComplementaryLogLog,
    ];
    for family in FAMILIES {
        for &link in &links[..if family == Family::binomial() { 7 } else { 4 }] {
            let glm = Glm::new(family.with_link(link)).l2(0.7);
            let at = |j: usize, step: f64| {
                let mut coefficients = [link.predictor(0.4), 0.05, -0.03];
                coefficients[j] += step;
                glm.objective(Data::new(&x, &y), &coefficients).unwrap()
            };
            for j in 0..3 {
                let (below, here, above) = (at(j, -1e-5), at(j, 0.0), at(j, 1e-5));
                assert_close((above.value - below.value) / 2e-5, here.gradient[j], 1e-6);
                let column: Vec<f64> =
                    (0..3).map(|i| (above.gradient[i] - below.gradient[i]) / 2e-5).collect();
                assert_all_close(&column, here.hessian.col_as_slice(j), 1e-6);
            }
        }
    }
}

#[test]
fn convex_fits_are_the_same_from_any_start() {
    let x = normal_mat(3, 60, 3);
    let y: Vec<f64> = normal(4, 60)
        .iter()
        .enumerate()
        .map(|(i, noise)| f64::from(x[(i, 0)] + 2.0 * noise > 0.0))
        .collect();
    for family in
        [Family::gaussian(), Family::binomial(), Family::binomial().with_link(Link::Probit)]
    {
        let expected = all_coefficients(&Glm::new(family).fit(&x, &y).unwrap());
        for seed in 0..10 {
            let start: Vec<f64> = normal(seed, 4).iter().map(|z| 8.0 * z).collect();
            let hessian = Glm::new(family).objective(Data::new(&x, &y), &start).unwrap().hessian;
            assert!(SymmetricEigen::new(hessian.as_ref()).unwrap().values[3] > 0.0);
            assert_all_close(
                &all_coefficients(&Glm::new(family).start(&start).fit(&x, &y).unwrap()),
                &expected,
                1e-9,
            );
        }
    }
}

#[test]
fn the_null_model_keeps_the_offset() {
    let log_exposure = [1.0, 2.0, 3.0].map(f64::ln);
    let data =
        Data::new(Features::from(&[[0.0], [1.0], [5.0]]).offsets(&log_exposure), &[2.0, 4.0, 6.0]);
    let model = Glm::new(Family::poisson()).fit_with(data).unwrap();
    assert_close(model.inference(data).unwrap().null_deviance(), 0.0, 1e-13);
    assert_all_close(&model.predict(data.x()).unwrap(), data.y(), 1e-13);
    assert!(model.predict(&[[0.0]]).unwrap_err().to_string().contains("offsets"));
}

#[test]
fn a_group_of_zero_counts_has_no_finite_fit() {
    let (x, y) = ([[0.0], [0.0], [1.0], [1.0]], [2.0, 5.0, 0.0, 0.0]);
    assert_eq!(Glm::new(Family::poisson()).fit(&x, &y).unwrap_err().kind(), ErrorKind::Separation);
    assert!(Glm::new(Family::poisson()).l2(0.1).fit(&x, &y).unwrap().coefficients()[0] < -1.0);
}

#[test]
fn counts_without_extra_variance_have_no_shape() {
    let error = Glm::negative_binomial()
        .fit(&[[0.0], [1.0], [0.0], [1.0]], &[3.0, 6.0, 4.0, 7.0])
        .unwrap_err();
    assert!(error.to_string().contains("Poisson family"), "{error}");
}

#[test]
fn a_tolerance_whose_square_underflows_still_gives_the_optimum() {
    let x = [[0.0], [0.0], [1.0], [1.0]];
    let model =
        Glm::new(Family::poisson()).tolerance(1e-200).fit(&x, &[1.0, 3.0, 30.0, 50.0]).unwrap();
    assert_close(model.coefficients()[0], 20_f64.ln(), 1e-13);
}
