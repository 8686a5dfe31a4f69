//! Expands a formula's right side into terms, by the algebra of Wilkinson and Rogers (1973).

use std::collections::{HashMap, HashSet};

use statlearn_core::{Error, Result};

use crate::limits;
use crate::syntax::{Expression, Form, Operator, mistake, pointing_at};

/// The numbers of some variables, in rising order.
pub(crate) type Term = Vec<usize>;

#[derive(Clone, PartialEq)]
pub(crate) struct Terms {
    /// In the order in which the formula names them. Some may be in no term.
    pub variables: Vec<Expression>,
    /// The main effects, then the interactions of two variables, and so on.
    pub terms: Vec<Term>,
    /// The variables that are calls of `offset`.
    pub offsets: Vec<usize>,
    pub has_intercept: bool,
}

impl Terms {
    /// Expands a part of the formula `text`, in which `.` stands for the columns `dot`.
    pub fn expand(text: &str, side: &Expression, dot: &[String]) -> Result<Self> {
        let mut expansion = Expansion {
            text,
            dot,
            variables: Vec::new(),
            numbers: HashMap::new(),
            has_intercept: true,
            is_removing: false,
            size: 0,
        };
        let mut terms = expansion.terms(side)?;
        let Expansion { variables, has_intercept, .. } = expansion;
        let is_offset = |&variable: &usize| variables[variable].call_of("offset").is_some();
        let mut offsets = Vec::new();
        for term in terms.extract_if(.., |term| term.iter().any(is_offset)) {
            if term.len() > 1 {
                return Err(mistake(
                    text,
                    &side.span,
                    "an offset cannot be part of an interaction",
                ));
            }
            offsets.push(term[0]);
        }
        terms.sort_by_key(Vec::len);
        Ok(Self { variables, terms, offsets, has_intercept })
    }

    /// A term's name, such as `area:district`.
    pub fn label(&self, term: &Term) -> String {
        Vec::from_iter(term.iter().map(|&variable| self.variables[variable].label())).join(":")
    }

    /// For each variable of each term, whether the rest of that term lies within an earlier one. If
    /// so, a factor is coded by contrasts there, and otherwise by all its indicators (Chambers and
    /// Hastie, 1992).
    pub fn has_margins(&self) -> Vec<Vec<bool>> {
        let mut earlier: HashSet<&[usize]> = HashSet::new();
        let mut terms_with: Vec<Vec<&Term>> = vec![Vec::new(); self.variables.len()];
        let mut answers = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let has_margin = |left_out: &usize| {
                let margin = Vec::from_iter(term.iter().copied().filter(|v| v != left_out));
                let Some(&rarest) = margin.iter().min_by_key(|&&v| terms_with[v].len()) else {
                    return true;
                };
                let holds_margin =
                    |other: &&Term| margin.iter().all(|v| other.binary_search(v).is_ok());
                earlier.contains(&margin[..]) || terms_with[rarest].iter().rev().any(holds_margin)
            };
            answers.push(term.iter().map(has_margin).collect());
            earlier.insert(term);
            term.iter().for_each(|&variable| terms_with[variable].push(term));
        }
        answers
    }
}

struct Expansion<'a> {
    text: &'a str,
    dot: &'a [String],
    variables: Vec<Expression>,
    /// Each variable's number, by its spelling.
    numbers: HashMap<String, usize>,
    has_intercept: bool,
    /// Whether the expression at hand follows a minus, where 1 and 0 swap meanings.
    is_removing: bool,
    /// The variables in all the terms that have been formed.
    size: usize,
}

impl Expansion<'_> {
    fn terms(&mut self, expression: &Expression) -> Result<Vec<Term>> {
        let terms = match &expression.form {
            Form::Number(number @ (0.0 | 1.0)) => {
                self.has_intercept = (*number == 1.0) != self.is_removing;
                Vec::new()
            }
            Form::Name(_) | Form::Call(..) => vec![self.variable(expression.clone())],
            Form::Dot => {
                let column = |name: &String| Expression {
                    span: expression.span.clone(),
                    ..Expression::column(name)
                };
                self.dot.iter().map(|name| self.variable(column(name))).collect()
            }
            Form::Bracket(inner) | Form::Unary(Operator::Plus, inner) => self.terms(inner)?,
            Form::Unary(Operator::Minus, inner) => self.removed(inner).map(|_| Vec::new())?,
            Form::Chain(first, rest) => {
                let mut terms = self.terms(first)?;
                for (operator, operand) in rest {
                    terms = self.combine(terms, *operator, operand, expression)?;
                }
                distinct(terms)
            }
            Form::Number(_) | Form::Boolean(_) | Form::Text(_) | Form::Unary(..) => {
                let cause = "this is no term; write a column between back-quotes, and arithmetic inside I(…)";
                return Err(mistake(self.text, &expression.span, cause));
            }
        };
        self.spend(terms.len(), expression)?;
        limits::check("the number of terms", terms.len(), limits::COLUMNS)
            .map_err(|error| self.at(expression, &error))?;
        Ok(terms)
    }

    fn variable(&mut self, expression: Expression) -> Term {
        let number = self.numbers.entry(expression.to_string()).or_insert_with(|| {
            self.variables.push(expression);
            self.variables.len() - 1
        });
        vec![*number]
    }

    fn removed(&mut self, expression: &Expression) -> Result<Vec<Term>> {
        self.is_removing = !self.is_removing;
        let terms = self.terms(expression)?;
        self.is_removing = !self.is_removing;
        Ok(terms)
    }

    fn combine(
        &mut self,
        mut left: Vec<Term>,
        operator: Operator,
        operand: &Expression,
        whole: &Expression,
    ) -> Result<Vec<Term>> {
        match operator {
            Operator::Plus => left.extend(self.terms(operand)?),
            Operator::Minus => {
                let removed: HashSet<Term> = self.removed(operand)?.into_iter().collect();
                self.spend(left.len(), whole)?;
                left.retain(|term| !removed.contains(term));
            }
            Operator::Colon => {
                let right = self.terms(operand)?;
                left = self.interactions(&left, &right, whole)?;
            }
            Operator::Times => {
                let right = self.terms(operand)?;
                let interactions = self.interactions(&left, &right, whole)?;
                left = distinct([left, right, interactions].concat());
            }
            Operator::In => {
                let right = self.terms(operand)?;
                left = self.interactions(&left, &[union(&right)], whole)?;
            }
            Operator::Over => {
                let right = self.terms(operand)?;
                let nested = self.interactions(&[union(&left)], &right, whole)?;
                left.extend(nested);
            }
            Operator::Power => {
                let mut power = left.clone();
                for _ in 1..self.exponent(operand)?.min(left.len() + 1) {
                    power = self.interactions(&left, &power, whole)?;
                }
                left = power;
            }
            _ => {
                let cause = format!(
                    "{operator} does not join terms; write arithmetic and comparisons inside I(…)"
                );
                return Err(mistake(self.text, &whole.span, cause));
            }
        }
        Ok(left)
    }

    fn exponent(&self, operand: &Expression) -> Result<usize> {
        match operand.form {
            Form::Number(power) if power >= 1.0 && power.fract() == 0.0 => Ok(power as usize),
            _ => {
                let cause = "the order of interactions must be a whole number from 1 up; write a power inside I(…)";
                Err(mistake(self.text, &operand.span, cause))
            }
        }
    }

    /// Each left term joined with each right one.
    fn interactions(
        &mut self,
        left: &[Term],
        right: &[Term],
        whole: &Expression,
    ) -> Result<Vec<Term>> {
        let size = |terms: &[Term]| terms.iter().map(Vec::len).sum::<usize>();
        self.spend(size(left) * right.len() + size(right) * left.len(), whole)?;
        let joined = left.iter().flat_map(|a| right.iter().map(move |b| union([a, b])));
        Ok(distinct(joined.collect()))
    }

    fn spend(&mut self, size: usize, expression: &Expression) -> Result<()> {
        self.size += size;
        limits::check("the size of the expanded formula", self.size, limits::EXPANSION)
            .map_err(|error| self.at(expression, &error))
    }

    fn at(&self, expression: &Expression, error: &Error) -> Error {
        pointing_at(self.text, &expression.span, error)
    }
}

fn union<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Term {
    let mut variables: Term = terms.into_iter().flatten().copied().collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The first of each term, in their order.
fn distinct(mut terms: Vec<Term>) -> Vec<Term> {
    let mut seen = HashSet::new();
    terms.retain(|term| !term.is_empty() && seen.insert(term.clone()));
    terms
}
