//! Learns a formula's levels, knots and scalings from all the chunks of a table.

use std::mem::take;

use serde::{Deserialize, Serialize};
use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::design::Survey;
use statlearn_data::stream::{Learner, survey};
use statlearn_data::{Missing, Table, Tables};

use crate::design::{Context, Plan, learn_variable};
use crate::evaluate::{Evaluator, Policy};
use crate::response::Response;
use crate::syntax::parse;
use crate::{Design, Formula};

/// The variables of a formula, in the order in which they are learnt: the response, and then those of
/// the right side.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Variables {
    /// A formula with the response as its left side, and whether that is classes.
    response: Option<(String, bool)>,
    /// One with the right side, and the columns that its dot stands for.
    text: String,
    dot: Vec<String>,
    missing: Missing,
    allows_unseen: bool,
}

impl Variables {
    fn response(&self) -> Result<Option<Response>> {
        let Some((text, is_classes)) = &self.response else { return Ok(None) };
        Response::parse(text, *is_classes, Vec::new())
    }

    fn plan(&self) -> Result<Plan> {
        Plan::with_dot(&self.text, &parse(&self.text)?, self.dot.clone(), false)
    }
}

impl Learner for Variables {
    fn columns(&self) -> Result<Vec<Vec<String>>> {
        let plan = self.plan()?;
        let of_variable = |variable: usize| {
            let mut names = Vec::new();
            plan.terms.variables[variable].collect_names(&mut names);
            names.into_iter().map(String::from).collect()
        };
        let of_response = self.response()?.map(|response| response.columns());
        Ok(of_response.into_iter().chain(plan.evaluated().map(of_variable)).collect())
    }

    fn prepare(&self) -> Result<impl Fn(usize, &Table, &mut Survey) -> Result<()>> {
        let response = self.response()?;
        let plan = self.plan()?;
        let variables = Vec::from_iter(plan.evaluated());
        let policy = Policy { missing: self.missing, allows_unseen: self.allows_unseen };
        Ok(move |item: usize, table: &Table, survey: &mut Survey| {
            if let (0, Some(response)) = (item, &response) {
                return response.clone().learn(table, survey).map(drop);
            }
            let variable = variables[item - usize::from(response.is_some())];
            let mut evaluator = Evaluator::learning(&self.text, table, policy, take(survey));
            let outcome = learn_variable(&plan, variable, &mut evaluator);
            *survey = evaluator.memory.into_parts().1;
            outcome
        })
    }
}

pub(super) fn cannot_absorb() -> Error {
    let message = "absorbing factors needs the rows in memory; make them ordinary terms, or read the table whole";
    Error::new(ErrorKind::Unsupported, message)
}

/// The survey with which the response, and then the formula's right side, can be learnt.
pub(super) fn survey_of(
    tables: &dyn Tables,
    response: Option<&Response>,
    formula: &Formula,
    context: &Context<'_>,
) -> Result<Survey> {
    let plan = Plan::new(&formula.text, &tables.columns()?, context)?;
    if plan.absorbed.is_some() {
        return Err(cannot_absorb());
    }
    let variables = Variables {
        response: response.map(|response| (response.text.clone(), response.is_classes)),
        text: formula.text.clone(),
        dot: plan.dot,
        missing: formula.policy.missing,
        allows_unseen: formula.policy.allows_unseen,
    };
    survey(tables, &variables)
}

impl Formula {
    /// As [`fit`](Self::fit), from a table that need not fit in memory.
    pub fn fit_stream(&self, tables: &dyn Tables) -> Result<Design> {
        let context = Context::default();
        let survey = survey_of(tables, None, self, &context)?;
        Design::learn(self, &tables.columns()?, &context, None, survey).map(|(design, _)| design)
    }
}
