//! In seeded simulations, each kind of 95% interval covers the truth between 93% and 97% of the time.

use rand::RngExt;
use rand_distr::{Binomial, Gamma, Poisson, StandardNormal, StudentT};
use statlearn::linear_models::faer::Mat;
use statlearn::linear_models::*;
use statlearn_core::{Random, random_stream};

/// With so many, a share of 95% has a standard error of 0.56%.
const REPEATS: u64 = 1500;
const SLOPE: f64 = 0.5;

fn assert_covers(kind: &str, covers: impl Fn(&mut Draws) -> Result<bool>) {
    let hits = (0..REPEATS)
        .filter(|&repeat| covers(&mut Draws(random_stream(1, repeat))).unwrap())
        .count();
    let share = hits as f64 / REPEATS as f64;
    println!("{kind}: {share:.3}");
    assert!((0.93..=0.97).contains(&share), "{kind} intervals cover {share}");
}

fn holds(interval: Interval, truth: f64) -> bool {
    (interval.lower..=interval.upper).contains(&truth)
}

/// Whether Wald's interval of the last slope holds the true one.
fn covers_slope(estimates: &Estimates) -> Result<bool> {
    let place = estimates.terms().iter().rposition(|term| term.column.is_some()).unwrap();
    Ok(holds(estimates.confidence_intervals(0.95)?[place], SLOPE))
}

fn logistic(eta: f64) -> f64 {
    1.0 / (1.0 + (-eta).exp())
}

struct Draws(Random);

impl Draws {
    fn normals(&mut self, n: usize) -> Vec<f64> {
        (0..n).map(|_| self.0.sample(StandardNormal)).collect()
    }

    /// A normal column, and a response from each row's linear predictor.
    fn rows<Y>(
        &mut self,
        n: usize,
        response: impl Fn(&mut Random, f64) -> Y,
    ) -> (Vec<[f64; 1]>, Vec<Y>) {
        self.normals(n).into_iter().map(|x| ([x], response(&mut self.0, SLOPE * x))).unzip()
    }

    /// Normal values that share a part within each level of each factor.
    fn clustered(&mut self, factors: &Factors) -> Vec<f64> {
        let mut values = self.normals(factors.codes()[0].len());
        for codes in factors.codes() {
            let shared = self.normals(*codes.iter().max().unwrap() as usize + 1);
            values.iter_mut().zip(codes).for_each(|(value, &code)| *value += shared[code as usize]);
        }
        values
    }
}

fn panel(n_firms: u32, n_years: u32) -> [Factors; 2] {
    let rows = 0..n_firms * n_years;
    let firms = Factors::new().with("firm", Vec::from_iter(rows.clone().map(|i| i / n_years)));
    [firms.clone(), firms.with("year", Vec::from_iter(rows.map(|i| i % n_years)))]
}

fn line(x: &[f64], mut errors: Vec<f64>) -> Vec<f64> {
    errors.iter_mut().zip(x).for_each(|(y, x)| *y += SLOPE * x);
    errors
}

#[test]
fn clustered_and_newey_west_intervals() {
    let [one_way, _] = panel(100, 4);
    let [_, two_way] = panel(50, 50);
    for (kind, factors) in [("one-way", one_way), ("two-way", two_way)] {
        assert_covers(kind, |draws| {
            let x = draws.clustered(&factors);
            let y = line(&x, draws.clustered(&factors));
            let data = Data::new(Features::column(&x), &y);
            covers_slope(
                &Ols::new()
                    .fit_with(data)?
                    .inference_with(data, Assumptions::new().clusters(&factors))?
                    .into(),
            )
        });
    }
    assert_covers("Newey-West", |draws| {
        let mut series = || {
            let mut values = draws.normals(1000);
            (1..values.len()).for_each(|t| values[t] += 0.5 * values[t - 1]);
            values
        };
        let x = series();
        let y = line(&x, series());
        let data = Data::new(Features::column(&x), &y);
        covers_slope(
            &Ols::new()
                .fit_with(data)?
                .inference_with(data, StandardErrors::NeweyWest { lags: 10 })?
                .into(),
        )
    });
}

#[test]
fn intervals_with_absorbed_factors() {
    let [firms, both] = panel(100, 3);
    for (kind, family, clusters) in [
        ("absorbed", Family::gaussian(), None),
        ("absorbed and clustered", Family::gaussian(), Some(&firms)),
        ("absorbed Poisson", Family::poisson(), None),
    ] {
        assert_covers(kind, |draws| {
            let x = draws.clustered(&both);
            let effects = draws.normals(100);
            let mut y = line(&x, (0..300).map(|i| effects[i / 3]).collect());
            for y in &mut y {
                let noise: f64 = draws.0.sample(StandardNormal);
                *y = if family == Family::poisson() {
                    draws.0.sample(Poisson::new(y.exp()).unwrap())
                } else {
                    *y + noise
                };
            }
            let data = Data::new(Features::column(&x).absorb(&both), &y);
            let assumptions = clusters.map_or(Assumptions::new().into(), |clusters| {
                Assumptions::new().clusters(clusters)
            });
            covers_slope(
                &Glm::new(family).fit_with(data)?.inference_with(data, assumptions)?.into(),
            )
        });
    }
}

#[test]
fn intervals_of_quasi_likelihoods() {
    let gamma = |random: &mut Random, shape: f64, scale: f64| {
        random.sample(Gamma::new(shape, scale).unwrap())
    };
    let poisson =
        |random: &mut Random, mean: f64| random.sample(Poisson::new(mean.max(1e-300)).unwrap());
    let covers = |family: Family, data: Data<'_, f64>| {
        covers_slope(&Glm::new(family).fit_with(data)?.inference(data)?.into())
    };
    assert_covers("quasi-Poisson", |draws| {
        let (x, y) = draws.rows(150, |random, eta| {
            let mean = gamma(random, 2.0 * eta.exp(), 2.0);
            poisson(random, mean)
        });
        covers(Family::quasi_poisson(), Data::new(&x, &y))
    });
    assert_covers("quasi-binomial", |draws| {
        let (x, y) = draws.rows(100, |random, eta| {
            let [a, b] = [eta, -eta].map(|eta| gamma(random, 5.0 * logistic(eta), 1.0));
            random.sample(Binomial::new(10, a / (a + b)).unwrap()) as f64
        });
        covers(Family::quasi_binomial(), Data::new(&x, &y).trials(&[10.0; 100]))
    });
    assert_covers("Tweedie", |draws| {
        let (x, y) = draws.rows(150, |random, eta| {
            let root = (0.5 * eta).exp();
            let claims = poisson(random, 2.0 * root);
            if claims > 0.0 { gamma(random, claims, 0.5 * root) } else { 0.0 }
        });
        covers(Family::tweedie(1.5), Data::new(&x, &y))
    });
}

#[test]
fn profile_intervals() {
    for (kind, firth) in [("profile", false), ("Firth's profile", true)] {
        assert_covers(kind, |draws| {
            let (x, y) = draws.rows(60, |random, eta| random.random_bool(logistic(eta)));
            let inference =
                Logistic::new().firth(firth).fit(&x, &y)?.inference(Data::new(&x, &y))?;
            Ok(holds(inference.profile_intervals(0.95)?[1], SLOPE))
        });
    }
}

#[test]
fn intervals_of_classes() {
    assert_covers("Firth", |draws| {
        let (x, y) = draws.rows(150, |random, eta| random.random_bool(logistic(eta)));
        covers_slope(&Logistic::new().firth(true).fit(&x, &y)?.inference(Data::new(&x, &y))?.into())
    });
    for link in [Link::Logit, Link::Probit] {
        assert_covers(&format!("ordinal {link:?}"), |draws| {
            let (x, y) = draws.rows(100, |random, eta| {
                (eta + link.predictor(random.random())).clamp(-1.0, 1.0).round() as i32
            });
            covers_slope(&Ordinal::new().link(link).fit(&x, &y)?.inference(Data::new(&x, &y))?)
        });
    }
    assert_covers("multinomial", |draws| {
        let (x, y) = draws
            .rows(150, |random, eta| (random.random::<f64>() * (2.0 + eta.exp())).min(2.0) as u8);
        covers_slope(&Logistic::new().fit(&x, &y)?.multinomial_inference(Data::new(&x, &y))?)
    });
}

#[test]
fn intervals_of_resistant_fits() {
    let heavy_tailed =
        |random: &mut Random, eta: f64| eta + random.sample(StudentT::new(3.0).unwrap());
    assert_covers("Huber", |draws| {
        let (x, y) = draws.rows(100, heavy_tailed);
        covers_slope(&Huber::new().fit(&x, &y)?.inference(Data::new(&x, &y))?)
    });
    assert_covers("quantile", |draws| {
        let (x, y) = draws.rows(500, heavy_tailed);
        covers_slope(&QuantileRegression::new(0.5).fit(&x, &y)?.inference(Data::new(&x, &y))?)
    });
}

#[test]
fn intervals_of_marginal_means_and_effects() {
    let groups = Mat::from_fn(4, 3, |i, j| f64::from(i == j + 1));
    let x = Mat::from_fn(40, 3, |i, j| groups[(i % 4, j)]);
    assert_covers("Tukey, all at once", |draws| {
        let y = Vec::from_iter((0..40).map(|_| draws.0.sample(Poisson::new(10.0).unwrap())));
        let inference = Glm::new(Family::poisson()).fit(&x, &y)?.inference(Data::new(&x, &y))?;
        let means = inference.marginal_means(&groups, 0..4, 0.95)?;
        Ok(means.pairwise(Adjustment::Tukey)?.rows().iter().all(|pair| holds(pair.interval, 0.0)))
    });
    assert_covers("marginal mean", |draws| {
        let y = Vec::from_iter((0..40).map(|_| draws.0.sample(Poisson::new(3.0).unwrap())));
        let inference = Glm::new(Family::poisson()).fit(&x, &y)?.inference(Data::new(&x, &y))?;
        Ok(holds(inference.marginal_means(&groups, 0..4, 0.95)?.means().rows()[2].interval, 3.0))
    });
    assert_covers("marginal effect", |draws| {
        let (x, y) = draws.rows(300, |random, eta| random.random_bool(logistic(eta)));
        let truth =
            x.iter().map(|[x]| SLOPE * logistic(SLOPE * x) * logistic(-SLOPE * x)).sum::<f64>()
                / 300.0;
        let inference = Logistic::new().fit(&x, &y)?.inference(Data::new(&x, &y))?;
        Ok(holds(inference.average_marginal_effects(0.95)?.rows()[0].interval, truth))
    });
}
