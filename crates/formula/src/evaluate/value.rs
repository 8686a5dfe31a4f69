//! What an expression can stand for.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use crate::Contrasts;

pub(crate) enum Value<'a> {
    /// One number for all rows.
    Constant(f64),
    Text(&'a str),
    /// `c(…)`, of constants or texts.
    List(Vec<Value<'a>>),
    Numbers(Cow<'a, [f64]>),
    /// Dates or times, in days.
    Times(Cow<'a, [f64]>),
    /// Several columns, one row after another.
    Basis {
        values: Vec<f64>,
        width: usize,
    },
    Factor(Factor),
}

pub(crate) struct Factor {
    pub levels: Arc<[String]>,
    /// Each row's level. An unseen one is the number of levels.
    pub codes: Vec<u32>,
    pub contrasts: Contrasts,
    /// Whether its levels are truth values, which arithmetic takes as 0 and 1.
    pub is_boolean: bool,
    /// The training rows of each level, if learning its levels has just counted them.
    pub training_counts: Option<Vec<f64>>,
}

impl Factor {
    pub fn new(levels: Arc<[String]>, codes: Vec<u32>) -> Self {
        Self {
            levels,
            codes,
            contrasts: Contrasts::Treatment,
            is_boolean: false,
            training_counts: None,
        }
    }

    pub fn of_truths(truths: impl Iterator<Item = bool>) -> Self {
        static LEVELS: LazyLock<Arc<[String]>> =
            LazyLock::new(|| ["false", "true"].map(String::from).into());
        Self { is_boolean: true, ..Self::new(LEVELS.clone(), truths.map(u32::from).collect()) }
    }

    /// Looks each row's level up in a list, which need have no entry for an unseen one.
    pub fn spread<'a, T: Copy>(&'a self, by_level: &'a [T], unseen: T) -> impl Iterator<Item = T> {
        self.codes.iter().map(move |&code| by_level.get(code as usize).copied().unwrap_or(unseen))
    }

    /// The number of rows that have each level.
    pub fn counts(&self) -> Vec<f64> {
        let mut counts = vec![0_usize; self.levels.len() + 1];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts[..self.levels.len()].iter().map(|&count| count as f64).collect()
    }

    /// The same rows with the levels in another order, given by their old places.
    pub fn reordered(self, order: &[usize]) -> Self {
        let mut new_codes = vec![order.len() as u32; self.levels.len()];
        order.iter().zip(0..).for_each(|(&old, new)| new_codes[old] = new);
        let codes = self.spread(&new_codes, order.len() as u32).collect();
        let levels = order.iter().map(|&old| self.levels[old].clone()).collect();
        let reorder = |counts: &Vec<f64>| order.iter().map(|&old| counts[old]).collect();
        Self { levels, codes, training_counts: self.training_counts.as_ref().map(reorder), ..self }
    }
}

impl Value<'_> {
    /// For messages.
    pub fn description(&self) -> &'static str {
        match self {
            Self::Constant(_) => "one number",
            Self::Text(_) => "one text",
            Self::List(_) => "a list",
            Self::Numbers(_) => "numbers",
            Self::Times(_) => "dates or times",
            Self::Basis { .. } => "several columns",
            Self::Factor(_) => "categories",
        }
    }

    /// Whether it is written as this level is.
    pub fn is_level(&self, level: &str) -> bool {
        match self {
            Self::Text(text) => *text == level,
            Self::Constant(number) => level.parse() == Ok(*number),
            _ => false,
        }
    }
}
