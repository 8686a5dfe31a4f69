//! The saved form of a mixture. A family and its parameters bring their own.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use statlearn_core::saved::{self, Body, Format, Load, Named};
use statlearn_core::{Assignments, Error, Report, Result, check};

use super::component::{Component, MixtureParameters};
use super::em::Iteration;
use super::model::{MixtureModel, Training};
use super::trimming::Trimming;

/// Far more than the rounding in a sum of shares.
const SHARES_TOLERANCE: f64 = 1e-9;

/// A file holds a position in this list.
const RULES: [Trimming; 3] = [Trimming::Weighted, Trimming::BestComponent, Trimming::WithinCluster];

#[derive(Serialize, Deserialize)]
struct V1<C, P> {
    family: C,
    shares: Vec<f64>,
    components: Vec<P>,
    assignments: Assignments,
    log_likelihood: f64,
    classification_likelihood: f64,
    kept_weight: f64,
    hard: bool,
    trim: f64,
    rule: usize,
    cutoffs: Vec<f64>,
    trace: Vec<[f64; 4]>,
    report: Report,
}

impl<C: Component> Format for MixtureModel<C> {
    const NAME: &'static str = "MixtureModel";
    const VERSION: u32 = 2;
}

impl<C: Component<Parameters: Serialize> + Serialize> Serialize for MixtureModel<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let training = self.training.clone();
        let row = |step: &Iteration| {
            [step.log_likelihood, step.own_log_likelihood, step.bound_after_e, step.bound_after_m]
        };
        let wire = V1 {
            family: self.family(),
            shares: self.shares().to_vec(),
            components: self.components().iter().collect(),
            assignments: training.assignments,
            log_likelihood: training.log_likelihood,
            classification_likelihood: training.classification_likelihood,
            kept_weight: training.kept_weight,
            hard: training.hard,
            trim: training.trim,
            rule: RULES.iter().take_while(|&&rule| rule != training.rule).count(),
            cutoffs: training.cutoffs,
            trace: training.trace.iter().map(row).collect(),
            report: training.report,
        };
        saved::seal::<Self, S>(Named::new(self.names(), wire), serializer)
    }
}

impl<C> Load for MixtureModel<C>
where
    C: Component<Parameters: Serialize + DeserializeOwned> + Serialize + DeserializeOwned,
{
    fn read<'a, 'de, D: Deserializer<'de>>(
        version: u32,
        deserializer: D,
    ) -> Result<Body<'a, Self>, D::Error>
    where
        Self: 'a,
    {
        match version {
            2 => Body::read(deserializer, from_wire),
            1 => Body::read(deserializer, |old| from_wire(Named::unnamed(old)?)),
            _ => Err(saved::unknown_version::<Self, _>(version)),
        }
    }
}

impl<'de, C: Component> Deserialize<'de> for MixtureModel<C>
where
    Self: Load,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        saved::open(deserializer)
    }
}

fn from_wire<C: Component>(wire: Named<V1<C, C::Parameters>>) -> Result<MixtureModel<C>> {
    let (names, wire) = wire.split()?;
    let k = wire.components.len();
    check::weights(&wire.shares, k)?;
    let total: f64 = wire.shares.iter().sum();
    if (total - 1.0).abs() > SHARES_TOLERANCE {
        return Err(Error::setting("the sum of the shares", total, 1));
    }
    wire.family.check(&wire.components, None)?;
    check::length("components", k, wire.assignments.n_clusters())?;
    check::finite("likelihoods", &[wire.log_likelihood, wire.classification_likelihood])?;
    check::positive("kept_weight", wire.kept_weight)?;
    crate::trimming::check_share(wire.trim)?;
    check::length("cutoffs", wire.cutoffs.len(), if wire.trim > 0.0 { k } else { 0 })?;
    check::finite("cutoffs", &wire.cutoffs)?;
    check::finite("trace", wire.trace.as_flattened())?;
    let step = |&[log_likelihood, own_log_likelihood, bound_after_e, bound_after_m]: &[f64; 4]| {
        Iteration { log_likelihood, own_log_likelihood, bound_after_e, bound_after_m }
    };
    let training = Training {
        assignments: wire.assignments,
        log_likelihood: wire.log_likelihood,
        classification_likelihood: wire.classification_likelihood,
        kept_weight: wire.kept_weight,
        hard: wire.hard,
        trim: wire.trim,
        rule: *RULES
            .get(wire.rule)
            .ok_or_else(|| Error::setting("rule", wire.rule, "0, 1 or 2"))?,
        cutoffs: wire.cutoffs,
        trace: wire.trace.iter().map(step).collect(),
        report: wire.report,
    };
    let parameters = MixtureParameters { shares: wire.shares, components: wire.components };
    Ok(MixtureModel::fitted(wire.family, parameters, training).named(names))
}
