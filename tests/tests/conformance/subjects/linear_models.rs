use statlearn::linear_models::*;

use super::by_class;
use crate::subject::{Check, Input, Outcome, SHARED_FOLDS, Subject, Target};

fn regression(
    name: &str,
    target: Target,
    fit: impl Fn(Input<'_>) -> Result<LinearModel> + Send + Sync + 'static,
) -> Subject {
    Subject::new(name, target, move |input| {
        Outcome::applying(fit(input)?, |model, x| model.predict(x))
    })
}

fn classification(
    name: &str,
    classes: usize,
    fit: fn(Data<'_, String>, f64) -> Result<LogisticModel<String>>,
) -> Subject {
    Subject::new(name, Target::Classes(classes), move |input| {
        let renamed = input.renamed;
        Outcome::applying(input.labelled(|data| fit(data, input.unit))?, move |model, x| {
            by_class(model.probabilities(x), renamed)
        })
    })
}

fn inference(name: &str, target: Target, family: Family) -> Subject {
    Subject::new(name, target, move |input| {
        let model = Glm::new(family).fit_with(input.data)?;
        let inference = model.inference_with(
            input.data,
            Assumptions::from(WeightsAre::Counts).standard_errors(StandardErrors::Hc1),
        )?;
        let statistics = inference.terms().into_iter().skip(1).filter_map(|term| term.statistic);
        Ok(Outcome::Figures(statistics.chain(inference.r_squared()).collect()))
    })
    .with_intercept_alone()
}

fn discriminant(name: &str, analysis: Discriminant) -> Subject {
    Subject::new(name, Target::Classes(3), move |input| {
        let renamed = input.renamed;
        let model = input.labelled(|data| analysis.fit_with(data))?;
        Outcome::applying(model, move |model, x| by_class(model.probabilities(x), renamed))
    })
}

/// Two factors whose levels follow from y, so that a row keeps them in any order. New rows are of no level.
fn absorbing(name: &str, target: Target, family: Family) -> Subject {
    let with_codes = |first: Vec<u32>, second: Vec<u32>| {
        Factors::new().with("first", first).with("second", second)
    };
    Subject::new(name, target, move |input| {
        // Small counts fill every pair of levels, so that no pair holds only zeros.
        let key = |y: f64| if target == Target::Count { y as u64 } else { y.to_bits() };
        let codes = |count: u64| input.data.y().iter().map(|&y| (key(y) % count) as u32).collect();
        let factors = with_codes(codes(3), codes(if target == Target::Count { 2 } else { 5 }));
        let model =
            Glm::new(family).fit_with(input.data.with_x(input.data.x().absorb(&factors)))?;
        Outcome::applying(model, move |model, x| {
            let unseen = || vec![Factors::UNSEEN; x.n_rows()];
            model.predict(x.absorb(&with_codes(unseen(), unseen())))
        })
    })
    .with_intercept_alone()
}

/// Groups of two columns, and perhaps a last of one.
fn pairs(input: Input<'_>) -> Vec<usize> {
    vec![(); input.data.x().n_columns()].chunks(2).map(<[()]>::len).collect()
}

/// Slopes of at least 0: a penalty that no change of units alters.
struct NonNegative;

impl Penalty for NonNegative {
    fn value(&self, _first: usize, slopes: &[f64]) -> f64 {
        if slopes[0] >= 0.0 { 0.0 } else { f64::INFINITY }
    }

    fn prox(&self, _first: usize, slopes: &mut [f64], _step: f64) {
        slopes[0] = slopes[0].max(0.0);
    }
}

const FOLDS: &str = "its folds are drawn over the rows as they are given";

pub fn all() -> Vec<Subject> {
    let glm = |name: &str, target, family| {
        regression(name, target, move |input| Glm::new(family).fit_with(input.data))
            .within(1e-8)
            .with_intercept_alone()
    };
    let path = || ElasticNetPath::new(0.7).standardize(true).n_lambdas(8).min_ratio(0.05);
    let laplace = |input: Input<'_>| {
        MapRegression::new(Prior::Laplace { scale: 0.2 / input.unit }, 1.0).fit_with(input.data)
    };
    vec![
        regression("Ols", Target::Real, |input| Ols::new().fit_with(input.data))
            .with_intercept_alone(),
        regression("Ols through the origin", Target::Real, |input| {
            Ols::new().intercept(false).fit_with(input.data)
        })
        .exempt(&[Check::Shift], "nothing absorbs a shift without an intercept")
        .with_intercept_alone(),
        regression("Ridge", Target::Real, |input| {
            Ridge::new(3.0 * input.unit.powi(2)).fit_with(input.data)
        })
        .with_intercept_alone()
        .with_common_unit(),
        regression("Lasso", Target::Real, |input| {
            Lasso::new(0.05 * input.unit).fit_with(input.data)
        })
        .with_common_unit(),
        regression("ElasticNet", Target::Real, |input| {
            ElasticNet::new(0.05, 0.5).standardize(true).fit_with(input.data)
        })
        .within(1e-7),
        regression("Poisson Lasso", Target::Count, |input| {
            Lasso::new(0.1).standardize(true).family(Family::poisson()).fit_with(input.data)
        })
        .within(1e-6),
        regression("bounded Poisson Glm", Target::Count, |input| {
            PenalizedGlm::new(Family::poisson(), NonNegative).fit_with(input.data)
        })
        .within(1e-6),
        regression("MapRegression", Target::Real, laplace).with_common_unit(),
        regression("ElasticNetCv", Target::Real, move |input| {
            path().choose_by(KFold::new(3)).fit_with(input.data)
        })
        .within(1e-7)
        .exempt(&[Check::SmallOnOneThread], SHARED_FOLDS)
        .exempt(&[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows], FOLDS),
        regression("negative binomial Glm", Target::Count, |input| {
            Glm::negative_binomial().fit_with(input.data)
        })
        .with_intercept_alone()
        .within(1e-7),
        glm("Poisson Glm", Target::Count, Family::poisson()),
        glm("Tweedie Glm", Target::Count, Family::tweedie(1.5)),
        glm("quasi-Poisson Glm", Target::Count, Family::quasi_poisson()),
        glm("gamma Glm", Target::Positive, Family::gamma()),
        glm(
            "inverse Gaussian Glm",
            Target::Positive,
            Family::inverse_gaussian().with_link(Link::Log),
        ),
        glm("probit Glm", Target::Classes(2), Family::binomial().with_link(Link::Probit)),
        classification("Logistic", 2, |data, _| Logistic::new().fit_with(data))
            .with_intercept_alone()
            .within(1e-8),
        classification("multinomial Logistic", 3, |data, _| {
            Logistic::new().balanced(true).fit_with(data)
        })
        .with_intercept_alone()
        .within(1e-8),
        classification("penalised Logistic", 3, |data, unit| {
            Logistic::new().l2(unit * unit).fit_with(data)
        })
        .with_intercept_alone()
        .within(1e-8)
        .with_common_unit(),
        classification("ElasticNetClassifier", 3, |data, _| {
            Lasso::new(0.02).standardize(true).classifier().fit_with(data)
        })
        // On large data it stops at its documented tolerance.
        .within(1e-4),
        Subject::new("RidgePath", Target::Real, |input| {
            Outcome::applying(
                RidgePath::new()
                    .lambdas(&[0.1, 3.0, 1e3].map(|l| l * input.unit.powi(2)))
                    .fit_with(input.data)?,
                |path, x| {
                    Ok(path
                        .predict(x)?
                        .iter()
                        .flat_map(|&value| [value, path.leave_one_out_errors()[1]])
                        .collect())
                },
            )
        })
        .with_common_unit(),
        Subject::new("ElasticNetPath", Target::Real, move |input| {
            Outcome::applying(path().fit_with(input.data)?, |path, x| {
                path.models().last().unwrap().predict(x)
            })
        })
        .within(1e-7),
        Subject::new("PathCv", Target::Classes(2), move |input| {
            let (splits, renamed) = (KFold::new(3).split(input.data.n_rows())?, input.renamed);
            let cv = input.labelled(|data| path().cross_validate_classes(data, &splits))?;
            Outcome::applying(cv, move |cv, x| by_class(cv.best().probabilities(x), renamed))
        })
        .within(1e-6)
        .exempt(&[Check::SmallOnOneThread], SHARED_FOLDS)
        .exempt(&[Check::RowOrder, Check::WeightsAsCopies, Check::MillionRows], FOLDS),
        Subject::new("BayesianRidge", Target::Real, |input| {
            Outcome::applying(BayesianRidge::new().fit_with(input.data)?, |model, x| {
                Ok(model
                    .predict(x)?
                    .into_iter()
                    .zip(model.predictive_deviations(x)?)
                    .flat_map(<[f64; 2]>::from)
                    .collect())
            })
        })
        .with_common_unit(),
        Subject::new("Moments", Target::Real, |input| {
            let mut moments = Moments::new();
            moments.add(input.data)?;
            // One chunk of a stream may be empty or weigh nothing, but the whole may not.
            statlearn::Accepts::any_layout("Moments").supervised(&input.data)?;
            Outcome::applying(moments, |moments, x| Ols::new().fit_moments(moments)?.predict(x))
        }),
        classification("Firth Logistic", 2, |data, _| Logistic::new().firth(true).fit_with(data))
            .within(1e-7)
            .with_intercept_alone(),
        regression("BoundedGlm", Target::Real, |input| {
            BoundedGlm::new(Family::gaussian()).lower(&[0.0]).fit_with(input.data)
        })
        .within(1e-6),
        regression("GroupLasso", Target::Real, |input| {
            GroupLasso::new(0.05 * input.unit).group_sizes(pairs(input)).fit_with(input.data)
        })
        .within(1e-6)
        .with_common_unit(),
        regression("Poisson GroupLasso", Target::Count, |input| {
            let lasso = GroupLasso::new(0.1 * input.unit).family(Family::poisson()).tolerance(1e-8);
            lasso.group_sizes(pairs(input)).fit_with(input.data)
        })
        .within(1e-6)
        .with_common_unit(),
        Subject::new("QuantileRegression", Target::Real, |input| {
            Outcome::applying(QuantileRegression::new(0.3).fit_with(input.data)?, |model, x| {
                model.predict(x)
            })
        })
        .within(1e-7)
        .with_intercept_alone(),
        Subject::new("Huber", Target::Real, |input| {
            Outcome::applying(Huber::new().fit_with(input.data)?, |model, x| model.predict(x))
        })
        .within(1e-8)
        .with_intercept_alone(),
        Subject::new("Stepwise", Target::Real, |input| {
            Outcome::applying(Ols::new().stepwise().fit_with(input.data)?, |model, x| {
                model.predict(x)
            })
        })
        .with_intercept_alone(),
        Subject::new("Ordinal", Target::Classes(3), |input| {
            let renamed = input.renamed;
            let model = input.labelled(|data| Ordinal::new().fit_with(data))?;
            Outcome::applying(model, move |model, x| by_class(model.probabilities(x), renamed))
        })
        .within(1e-8)
        .with_intercept_alone(),
        discriminant("linear Discriminant", Discriminant::linear()),
        discriminant("quadratic Discriminant", Discriminant::quadratic().shrinkage(0.1)),
        absorbing("absorbing Ols", Target::Real, Family::gaussian()),
        absorbing("absorbing Poisson Glm", Target::Count, Family::poisson()).within(1e-7),
        inference("least-squares inference", Target::Real, Family::gaussian()),
        inference("logistic inference", Target::Classes(2), Family::binomial()).within(1e-8),
    ]
}
