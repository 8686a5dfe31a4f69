//! The saved forms of a design and of a table's model. A released one never changes.
//!
//! A design is saved as its formula's text, and what its evaluation learnt, in order. So the order in
//! which each function asks its memory is a part of this format.

use serde::{Deserialize, Serialize};
use statlearn_core::{Result, saved_model};
use statlearn_data::Encoding;
use statlearn_data::design::saved::{CategoriesV3, ConventionsV2, QuantityV2};

use crate::design::Plan;
use crate::evaluate::{Learnt, Policy, mismatch};
use crate::model::Encoded;
use crate::response::Response;
use crate::syntax::parse;
use crate::{Contrasts, Design, Formula, TableModel};

#[derive(Serialize, Deserialize)]
enum LearntV1 {
    Quantity(QuantityV2),
    Categories(CategoriesV3),
    Numbers(Vec<f64>),
}

fn saved(learnt: &[Learnt]) -> Vec<LearntV1> {
    let saved = |learnt: &Learnt| match learnt {
        Learnt::Quantity(quantity) => LearntV1::Quantity(quantity.into()),
        Learnt::Categories(categories) => LearntV1::Categories(categories.into()),
        Learnt::Numbers(numbers) => LearntV1::Numbers(numbers.clone()),
    };
    learnt.iter().map(saved).collect()
}

fn loaded(saved: Vec<LearntV1>) -> Result<Vec<Learnt>> {
    let loaded = |saved| match saved {
        LearntV1::Quantity(quantity) => quantity.try_into().map(Learnt::Quantity),
        LearntV1::Categories(categories) => categories.try_into().map(Learnt::Categories),
        LearntV1::Numbers(numbers) => statlearn_core::check::finite("what was learnt", &numbers)
            .map(|()| Learnt::Numbers(numbers)),
    };
    saved.into_iter().map(loaded).collect()
}

#[derive(Serialize, Deserialize)]
struct DesignV1 {
    formula: String,
    /// Each factor with the name that `C` has for its contrasts.
    contrasts: Vec<(String, String)>,
    allows_unseen: bool,
    has_intercept: bool,
    dot: Vec<String>,
    columns: Vec<String>,
    learnt: Vec<LearntV1>,
    conventions: ConventionsV2,
}

impl Design {
    fn to_wire(&self) -> DesignV1 {
        let Formula { text, contrasts, policy } = &self.formula;
        DesignV1 {
            formula: text.clone(),
            contrasts: contrasts
                .iter()
                .map(|(factor, kind)| (factor.clone(), kind.name().to_owned()))
                .collect(),
            allows_unseen: policy.allows_unseen,
            has_intercept: self.has_intercept(),
            dot: self.plan.dot.clone(),
            columns: self.columns.clone(),
            learnt: saved(&self.learnt),
            conventions: (&self.reading).into(),
        }
    }

    fn from_wire(wire: DesignV1) -> Result<Self> {
        let named = |(factor, kind): (String, String)| Some((factor, Contrasts::named(&kind)?));
        let contrasts =
            wire.contrasts.into_iter().map(named).collect::<Option<_>>().ok_or_else(mismatch)?;
        let plan =
            Plan::with_dot(&wire.formula, &parse(&wire.formula)?, wire.dot, !wire.has_intercept)?;
        let policy = Policy { allows_unseen: wire.allows_unseen, ..Policy::default() };
        let formula = Formula { text: wire.formula, contrasts, policy };
        Self::assemble(formula, plan, loaded(wire.learnt)?, wire.conventions.into(), wire.columns)
    }
}

saved_model!(Design as "Design", version 1 as DesignV1);

#[derive(Serialize, Deserialize)]
enum EncodedV1<E, D> {
    Encoding(E),
    Design(D),
}

#[derive(Serialize, Deserialize)]
struct ResponseV1 {
    formula: String,
    is_classes: bool,
    learnt: Vec<LearntV1>,
}

#[derive(Serialize, Deserialize)]
struct Layout<E, D, M> {
    features: EncodedV1<E, D>,
    is_sparse: bool,
    response: Option<ResponseV1>,
    weights: Option<String>,
    steps: M,
}

type TableModelV1<M> = Layout<Encoding, Design, M>;

impl<M> TableModel<M> {
    fn to_wire(&self) -> Layout<&Encoding, &Design, &M> {
        let response = |response: &Response| ResponseV1 {
            formula: response.text.clone(),
            is_classes: response.is_classes,
            learnt: saved(&response.learnt),
        };
        Layout {
            features: match &self.encoded {
                Encoded::Encoding(encoding) => EncodedV1::Encoding(encoding),
                Encoded::Design(design) => EncodedV1::Design(design),
            },
            is_sparse: self.is_sparse,
            response: self.response.as_ref().map(response),
            weights: self.weights.clone(),
            steps: &self.model,
        }
    }

    fn from_wire(wire: TableModelV1<M>) -> Result<Self> {
        let response = |saved: ResponseV1| {
            Response::parse(&saved.formula, saved.is_classes, loaded(saved.learnt)?)?
                .ok_or_else(mismatch)
        };
        Ok(Self {
            encoded: match wire.features {
                EncodedV1::Encoding(encoding) => Encoded::Encoding(encoding),
                EncodedV1::Design(design) => Encoded::Design(design),
            },
            is_sparse: wire.is_sparse,
            response: wire.response.map(response).transpose()?,
            weights: wire.weights,
            model: wire.steps,
        })
    }
}

saved_model!(TableModel<M> as "TableModel", version 1 as TableModelV1<M>);
