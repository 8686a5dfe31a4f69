//! What a formula asks of a table, before any value is read.

use std::collections::HashSet;

use statlearn_core::Result;
use statlearn_data::Table;

use crate::Formula;
use crate::syntax::{Expression, Form, Sides, mistake, parse, pointing_at};
use crate::terms::Terms;

/// What the pipeline around a formula adds to it.
#[derive(Default)]
pub(crate) struct Context<'a> {
    /// The estimator has been set to fit no intercept.
    pub omits_intercept: bool,
    /// The column of weights, which `.` leaves out.
    pub weights: Option<&'a str>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Plan {
    /// The columns that `.` stands for; none if the formula has no dot.
    pub dot: Vec<String>,
    pub terms: Terms,
    /// Whether each variable is in some term.
    pub is_used: Vec<bool>,
    /// The factors after `|`, whose terms are all absorbed.
    pub absorbed: Option<Terms>,
}

impl Plan {
    pub fn new(text: &str, table: &Table, context: &Context<'_>) -> Result<Self> {
        let sides = parse(text)?;
        let mut taken = Vec::from_iter(context.weights);
        sides
            .response
            .iter()
            .chain(&sides.absorbed)
            .for_each(|side| side.collect_names(&mut taken));
        let taken: HashSet<&str> = taken.into_iter().collect();
        let others = table.names().into_iter().filter(|name| !taken.contains(name));
        let dot = if has_dot(&sides.predictors) {
            others.map(String::from).collect()
        } else {
            Vec::new()
        };
        let plan = Self::with_dot(text, &sides, dot, context.omits_intercept)?;
        // A slip after a minus would otherwise leave the term in.
        for (variable, _) in
            plan.terms.variables.iter().zip(&plan.is_used).filter(|(_, is_used)| !**is_used)
        {
            if let Form::Name(name) = &variable.form {
                table.column(name).map_err(|error| pointing_at(text, &variable.span, &error))?;
            }
        }
        Ok(plan)
    }

    pub fn with_dot(
        text: &str,
        sides: &Sides,
        dot: Vec<String>,
        omits_intercept: bool,
    ) -> Result<Self> {
        let mut terms = Terms::expand(text, &sides.predictors, &dot)?;
        terms.has_intercept &= !omits_intercept;
        if let Some(response) = sides.response.as_ref().map(Expression::to_string) {
            // As in R, the response is no predictor of itself.
            let variables = &terms.variables;
            terms.terms.retain(|term| term.len() > 1 || variables[term[0]].to_string() != response);
        }
        let mut is_used = vec![false; terms.variables.len()];
        terms.terms.iter().flatten().for_each(|&variable| is_used[variable] = true);
        let absorbed =
            sides.absorbed.as_ref().map(|side| absorbed_terms(text, side)).transpose()?;
        Ok(Self { dot, terms, is_used, absorbed })
    }

    /// The variables that are in some term, and then the offsets.
    pub fn evaluated(&self) -> impl Iterator<Item = usize> {
        let in_terms = (0..self.is_used.len()).filter(|&variable| self.is_used[variable]);
        in_terms.chain(self.terms.offsets.iter().copied())
    }

    /// The names in the right side's variables. A few, such as `pi`, may be no columns.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for variable in self.evaluated() {
            self.terms.variables[variable].collect_names(&mut names);
        }
        self.absorbed
            .iter()
            .flat_map(|absorbed| &absorbed.variables)
            .for_each(|v| v.collect_names(&mut names));
        let mut seen = HashSet::new();
        names.retain(|&name| seen.insert(name));
        names
    }
}

fn absorbed_terms(text: &str, side: &Expression) -> Result<Terms> {
    let terms = Terms::expand(text, side, &[])?;
    if terms.terms.is_empty() || !terms.offsets.is_empty() || has_dot(side) {
        return Err(mistake(
            text,
            &side.span,
            "after | come the factors to absorb, such as firm + year, or firm:year",
        ));
    }
    Ok(terms)
}

fn has_dot(expression: &Expression) -> bool {
    match &expression.form {
        Form::Dot => true,
        Form::Bracket(inner) | Form::Unary(_, inner) => has_dot(inner),
        Form::Chain(first, rest) => {
            has_dot(first) || rest.iter().any(|(_, operand)| has_dot(operand))
        }
        _ => false,
    }
}

/// The table's columns that either side of a formula reads.
pub(crate) fn columns_used(formula: &Formula, table: &Table) -> Result<Vec<String>> {
    let plan = Plan::new(&formula.text, table, &Context::default())?;
    let sides = parse(&formula.text)?;
    let mut names = plan.names();
    sides.response.iter().for_each(|response| response.collect_names(&mut names));
    Ok(names.into_iter().filter(|name| table.column(name).is_ok()).map(String::from).collect())
}
