//! The estimators' settings in a config file.

use serde::Deserialize;
use serde::de::{Deserializer, Error as _};
use statlearn_core::{KFold, configurable};

use crate::{
    BayesianRidge, BoundedGlm, Criterion, Direction, Discriminant, ElasticNet,
    ElasticNetClassifier, ElasticNetCv, ElasticNetCvClassifier, ElasticNetPath, Family, Glm,
    GroupLasso, GroupLassoPath, Huber, Lasso, Link, Logistic, MapRegression, Ols, Ordinal, Prior,
    QuantileRegression, Ridge, RidgePath, Selection, Stepwise,
};

/// A name as a file spells it, which is as the code does: `inverse_gaussian`.
fn spelling(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "_")
}

fn find<T, E: serde::de::Error>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = (String, T)>,
) -> Result<T, E> {
    let (names, mut values): (Vec<String>, Vec<T>) =
        known.into_iter().map(|(name, value)| (spelling(&name), value)).unzip();
    match names.iter().position(|known| *known == spelling(name)) {
        Some(place) => Ok(values.swap_remove(place)),
        None => Err(E::custom(format!("unknown {what} {name:?}; use one of {}", names.join(", ")))),
    }
}

/// A link by its name, such as `"probit"`.
impl<'de> Deserialize<'de> for Link {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let known = Self::ALL.map(|link| (link.name().to_owned(), link));
        find("link", &String::deserialize(deserializer)?, known)
    }
}

/// `"poisson"`, or `{"family": "tweedie", "power": 1.5, "link": "log"}`.
struct FamilySetting(Family);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FamilyFields {
    family: String,
    link: Option<Link>,
    #[serde(alias = "power")]
    shape: Option<f64>,
}

/// serde's untagged enums would hide why the fields were refused.
struct NameOrFields;

impl<'de> serde::de::Visitor<'de> for NameOrFields {
    type Value = FamilyFields;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a family's name, or a map of family, link, and shape or power")
    }

    fn visit_str<E>(self, name: &str) -> Result<FamilyFields, E> {
        Ok(FamilyFields { family: name.to_owned(), link: None, shape: None })
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<FamilyFields, A::Error> {
        FamilyFields::deserialize(serde::de::value::MapAccessDeserializer::new(map))
    }
}

impl<'de> Deserialize<'de> for FamilySetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let FamilyFields { family: name, link, shape } =
            deserializer.deserialize_any(NameOrFields)?;
        let known = Family::all(shape.unwrap_or(f64::NAN)).map(|family| (family.name(), family));
        let family = find::<_, D::Error>("family", &name, known)?;
        match (family.parameter(), shape) {
            (Some((what, _)), None) => {
                Err(D::Error::custom(format!("the family {name:?} needs its {what}")))
            }
            (None, Some(_)) => {
                Err(D::Error::custom(format!("the family {name:?} has no shape or power")))
            }
            _ => Ok(Self(family.with_link(link.unwrap_or(family.link())))),
        }
    }
}

impl From<FamilySetting> for Family {
    fn from(setting: FamilySetting) -> Self {
        setting.0
    }
}

/// [`configurable!`], with the settings of every iterative fit.
macro_rules! iterative {
    ($estimator:ident::$new:ident $arguments:tt $($settings:tt)*) => {
        configurable!(
            $estimator::$new $arguments,
            tolerance: f64, max_iterations: usize, allow_unconverged: bool $($settings)*
        );
    };
}

/// The same, with the settings of every elastic net.
macro_rules! elastic_net {
    ($estimator:ident::$new:ident $arguments:tt $(, $setting:ident: $type:ty)* $(; lists: $list:ident)?) => {
        iterative!(
            $estimator::$new $arguments,
            intercept: bool, family: FamilySetting, standardize: bool $(, $setting: $type)*;
            lists: penalty_factors $(, $list)?
        );
    };
}

configurable!(Ols::new(), intercept: bool);
configurable!(Ridge::new(lambda: f64), intercept: bool);
configurable!(RidgePath::new(), intercept: bool; lists: lambdas);
configurable!(BayesianRidge::new(), prior_precision: f64, noise_precision: f64, intercept: bool);
configurable!(MapRegression::new(prior: Prior, noise_deviation: f64), intercept: bool);
iterative!(Glm::new(family: FamilySetting), estimate_shape: bool, intercept: bool, l2: f64, firth: bool; lists: start);
iterative!(
    Logistic::new(),
    balanced: bool, multinomial: bool, threshold: f64, intercept: bool, l2: f64, firth: bool;
    lists: start
);
iterative!(Ordinal::new(), link: Link);
iterative!(QuantileRegression::new(tau: f64), intercept: bool);
iterative!(Huber::new(), threshold: f64, intercept: bool);
iterative!(BoundedGlm::new(family: FamilySetting), lasso: f64, intercept: bool; lists: lower, upper);
iterative!(GroupLasso::new(lambda: f64), family: FamilySetting, group_sizes: Vec<usize>, intercept: bool);
iterative!(
    GroupLassoPath::new(),
    family: FamilySetting, group_sizes: Vec<usize>, intercept: bool, n_lambdas: usize, min_ratio: f64;
    lists: lambdas
);
configurable!(Stepwise::of(glm: Glm), criterion: Criterion, direction: Direction);
configurable!(Discriminant::of(quadratic: bool), shrinkage: f64; lists: priors);
elastic_net!(Lasso::new(lambda: f64));
elastic_net!(ElasticNet::new(lambda: f64, l1_ratio: f64));
elastic_net!(ElasticNetPath::new(l1_ratio: f64), n_lambdas: usize, min_ratio: f64; lists: lambdas);
configurable!(ElasticNetCv::of(path: ElasticNetPath, folds: usize), rule: Selection);

impl Stepwise {
    fn of(glm: Glm) -> Self {
        glm.stepwise()
    }
}

impl Discriminant {
    fn of(quadratic: bool) -> Self {
        if quadratic { Self::quadratic() } else { Self::linear() }
    }
}

impl ElasticNetCv {
    fn of(path: ElasticNetPath, folds: usize) -> Self {
        path.choose_by(KFold::new(folds))
    }
}

/// It has the settings of an [`ElasticNet`].
impl<'de> Deserialize<'de> for ElasticNetClassifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ElasticNet::deserialize(deserializer).map(ElasticNet::classifier)
    }
}

/// It has the settings of an [`ElasticNetCv`].
impl<'de> Deserialize<'de> for ElasticNetCvClassifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ElasticNetCv::deserialize(deserializer).map(ElasticNetCv::classifier)
    }
}
