//! The codes of the factors after `|`.

use statlearn_core::{Factors, Result};
use statlearn_data::design::{Categories, Survey};
use statlearn_data::{Column, Missing};

use crate::evaluate::{Evaluator, Factor, Learnt, mismatch};
use crate::syntax::Expression;
use crate::terms::Terms;

pub(super) fn absorbed<'a>(terms: &'a Terms, evaluator: &mut Evaluator<'a>) -> Result<Factors> {
    let variables: Vec<Factor> =
        terms.variables.iter().map(|variable| evaluator.factor(variable)).collect::<Result<_>>()?;
    let mut factors = Factors::new();
    for term in &terms.terms {
        let label = terms.label(term);
        let first = &variables[term[0]];
        let mut n_levels = first.levels.len();
        let mut codes = first.codes.clone();
        for &variable in &term[1..] {
            // Only the pairs of levels that occur are levels.
            let other = &variables[variable];
            let pair = |(&a, &b): (&u32, &u32)| i64::from(b) * (n_levels as i64 + 1) + i64::from(a);
            let pairs = Column::integers(&label, codes.iter().zip(&other.codes).map(pair));
            let crossed = crossed(&pairs, evaluator)?;
            n_levels = crossed.levels.len();
            codes = crossed.codes;
        }
        codes
            .iter_mut()
            .filter(|code| **code as usize == n_levels)
            .for_each(|code| *code = Factors::UNSEEN);
        factors = factors.with(label, codes);
    }
    Ok(factors)
}

fn crossed(pairs: &Column, evaluator: &mut Evaluator<'_>) -> Result<Factor> {
    let learn = |survey: &mut Survey| {
        Categories::learn(pairs, Missing::Refuse, 0, survey)
            .map(|(categories, _)| Learnt::Categories(categories))
    };
    let learnt = evaluator.memory.recall(learn)?;
    let Learnt::Categories(categories) = &*learnt else { return Err(mismatch()) };
    let codes = categories.read(evaluator.table, pairs, true)?;
    let unseen = codes.iter().position(|&code| code as usize == categories.levels().len());
    match unseen {
        Some(row) if !evaluator.policy.allows_unseen => {
            let cause =
                "has a combination that training did not see; correct it, or set allow_unseen";
            Err(evaluator.bad_row(row, &Expression::column(pairs.name()), cause))
        }
        _ => Ok(Factor::new(categories.levels().clone(), codes)),
    }
}
