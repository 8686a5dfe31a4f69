//! The columns of each term: how its factors are coded, and what the columns are called.

use std::borrow::Cow;

use statlearn_core::{Compressed, DesignTerm, Names, Result};
use statlearn_data::design::{Variable, average_level, indicators, with_unseen};

use crate::evaluate::{Factor, Value};
use crate::terms::Terms;
use crate::{Contrasts, limits};

/// A variable's value on some rows.
pub(super) struct Evaluated<'a> {
    pub value: Value<'a>,
    /// For a factor, the number of training rows that had each level.
    pub counts: Cow<'a, [f64]>,
}

/// A factor's two codings. Each is made only if some term needs it.
#[derive(Clone, PartialEq, Default)]
struct FactorCodings {
    contrasts: Option<Coded>,
    indicators: Option<Coded>,
}

#[derive(Clone, PartialEq)]
struct Coded {
    matrix: Compressed,
    suffixes: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Coding {
    by_variable: Vec<FactorCodings>,
    /// For each variable of each term, whether a factor is coded by contrasts there.
    uses_contrasts: Vec<Vec<bool>>,
    pub names: Names,
}

impl Coding {
    /// `values` has an entry for each variable that is in a term.
    pub fn new(terms: &Terms, values: &[Option<Evaluated<'_>>]) -> Result<Self> {
        let factor = |variable: usize| match &values[variable] {
            Some(Evaluated { value: Value::Factor(factor), counts }) => Some((factor, counts)),
            _ => None,
        };
        let mut uses_contrasts = terms.has_margins();
        if !terms.has_intercept {
            // The first factor's indicators take the place of the intercept.
            let uses = terms.terms.iter().flatten().zip(uses_contrasts.iter_mut().flatten());
            uses.filter(|&(&variable, _)| factor(variable).is_some())
                .take(1)
                .for_each(|(_, uses)| *uses = false);
        }

        let mut by_variable = vec![FactorCodings::default(); values.len()];
        for (&variable, &uses) in terms.terms.iter().flatten().zip(uses_contrasts.iter().flatten())
        {
            let codings = &mut by_variable[variable];
            let slot = if uses { &mut codings.contrasts } else { &mut codings.indicators };
            if let (None, Some((factor, counts))) = (&slot, factor(variable)) {
                *slot = Some(coded(factor, counts, uses.then_some(factor.contrasts))?);
            }
        }
        let unnamed = Self { by_variable, uses_contrasts, names: Names::default() };
        Ok(Self { names: unnamed.names(terms, values)?, ..unnamed })
    }

    fn coded(&self, variable: usize, uses_contrasts: bool) -> Option<&Coded> {
        let codings = &self.by_variable[variable];
        if uses_contrasts { codings.contrasts.as_ref() } else { codings.indicators.as_ref() }
    }

    /// The variables whose product is a term.
    pub fn variables<'a>(
        &'a self,
        terms: &'a Terms,
        term: usize,
        values: &'a [Option<Evaluated<'_>>],
    ) -> impl Iterator<Item = Variable<'a>> {
        terms.terms[term].iter().zip(&self.uses_contrasts[term]).filter_map(|(&variable, &uses)| {
            match &values[variable].as_ref()?.value {
                Value::Factor(Factor { codes, .. }) => {
                    Some(Variable::Coded { codes, coding: &self.coded(variable, uses)?.matrix })
                }
                Value::Basis { values, width } => Some(Variable::Numbers { values, width: *width }),
                Value::Numbers(values) => Some(Variable::Numbers { values, width: 1 }),
                _ => None,
            }
        })
    }

    fn names(&self, terms: &Terms, values: &[Option<Evaluated<'_>>]) -> Result<Names> {
        let width = |term| {
            self.variables(terms, term, values).map(|v| v.width()).fold(1, usize::saturating_mul)
        };
        let n_columns = (0..terms.terms.len()).map(width).fold(0, usize::saturating_add);
        limits::check("the number of columns in the design", n_columns, limits::COLUMNS)?;

        let mut columns = Vec::with_capacity(n_columns);
        let mut named_terms = Vec::new();
        for (index, term) in terms.terms.iter().enumerate() {
            // A term that has no columns may have other variables of any width.
            let mut products = vec![String::new(); width(index).min(1)];
            for (&variable, &uses) in term.iter().zip(&self.uses_contrasts[index]) {
                let label = terms.variables[variable].label();
                let suffixes =
                    match (self.coded(variable, uses), values[variable].as_ref().map(|v| &v.value))
                    {
                        (Some(coded), _) => Cow::Borrowed(&coded.suffixes[..]),
                        (_, Some(&Value::Basis { width: width @ 2.., .. })) => {
                            (1..=width).map(|j| format!("[{j}]")).collect()
                        }
                        _ => vec![String::new()].into(),
                    };
                let colon = if variable == term[0] { "" } else { ":" };
                let joined = |suffix| {
                    products
                        .iter()
                        .map(|left| format!("{left}{colon}{label}{suffix}"))
                        .collect::<Vec<_>>()
                };
                products = suffixes.iter().flat_map(joined).collect();
            }
            let first = columns.len();
            columns.extend(products);
            named_terms.push(DesignTerm {
                name: terms.label(term),
                columns: first..columns.len(),
                variables: term.clone(),
            });
        }
        Names::with_terms(columns, named_terms)
    }
}

/// A row for each level and one for unseen levels: of contrasts, or else of all indicators. As in R's
/// `lm`, a level that had no training rows has no column.
fn coded(factor: &Factor, counts: &[f64], contrasts: Option<Contrasts>) -> Result<Coded> {
    let present = Vec::from_iter((0..counts.len()).filter(|&level| counts[level] > 0.0));
    let levels = Vec::from_iter(present.iter().map(|&level| factor.levels[level].as_str()));
    let (of_present, suffixes) = match contrasts {
        Some(contrasts) => (contrasts.matrix(levels.len())?, contrasts.suffixes(&levels)),
        None => {
            (indicators(levels.len(), 0)?, levels.iter().map(|level| format!("={level}")).collect())
        }
    };
    let shares = average_level(&Vec::from_iter(present.iter().map(|&level| counts[level])));
    let of_present = with_unseen(of_present, &shares)?;
    let line = |level: usize| present.binary_search(&level).unwrap_or(present.len());
    Ok(Coded {
        matrix: Compressed::from_lines(of_present.view(), (0..=counts.len()).map(line))?,
        suffixes,
    })
}
