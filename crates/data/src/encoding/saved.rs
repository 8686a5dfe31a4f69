//! The saved forms of an encoding. A released one never changes.

use serde::{Deserialize, Serialize};
use statlearn_core::Result;

use super::tf_idf::{Counting, Vocabulary};
use super::{Encoding, Options, Rule};
use crate::design::saved::{CategoriesV3, ConventionsV2, MatchingV2, QuantityV2, ScaleV2};

#[derive(Serialize, Deserialize)]
struct V1 {
    rules: Vec<(String, RuleV1)>,
    options: OptionsV1,
}

#[derive(Serialize, Deserialize)]
enum RuleV1 {
    Number { fill: Option<f64> },
    Indicators { levels: Vec<String>, fill: Option<usize> },
}

#[derive(Serialize, Deserialize)]
struct OptionsV1 {
    keeps_first: bool,
    allows_unseen: bool,
    is_sparse: bool,
}

#[derive(Serialize, Deserialize)]
struct V2 {
    rules: Vec<(String, RuleV2)>,
    options: OptionsV1,
    conventions: ConventionsV2,
}

#[derive(Serialize, Deserialize)]
enum RuleV2 {
    Number { fill: Option<f64>, scale: ScaleV2, unit: Option<String> },
    Indicators { levels: Vec<String>, fill: Option<usize>, unseen: Vec<f64>, matching: MatchingV2 },
}

#[derive(Serialize, Deserialize)]
struct V3 {
    rules: Vec<(String, RuleV3)>,
    options: OptionsV1,
    conventions: ConventionsV2,
}

#[derive(Serialize, Deserialize)]
enum RuleV3 {
    Number(QuantityV2),
    Indicators { categories: CategoriesV3, unseen: Vec<f64> },
    IsMissing,
    Words { terms: Vec<String>, weights: Vec<f64>, longest_phrase: usize, is_sublinear: bool },
}

impl V1 {
    /// Version 1 read a column as numbers if its levels were printed numbers, and gave an unseen
    /// category zeros.
    fn migrate(self) -> Result<V3> {
        let is_printed = |level: &String| level.parse().is_ok_and(|x: f64| x.to_string() == *level);
        let migrate = |rule| match rule {
            RuleV1::Number { fill } => RuleV2::Number { fill, scale: ScaleV2::Plain, unit: None },
            RuleV1::Indicators { levels, fill } => {
                let are_numbers = levels.iter().all(is_printed);
                let matching = if are_numbers { MatchingV2::Number } else { MatchingV2::Text };
                RuleV2::Indicators { levels, fill, unseen: Vec::new(), matching }
            }
        };
        let rules = self.rules.into_iter().map(|(name, rule)| (name, migrate(rule))).collect();
        V2 { rules, options: self.options, conventions: ConventionsV2::default() }.migrate()
    }
}

impl V2 {
    fn migrate(self) -> Result<V3> {
        let migrate = |rule| match rule {
            RuleV2::Number { fill, scale, unit } => {
                RuleV3::Number(QuantityV2 { fill, scale, unit })
            }
            RuleV2::Indicators { levels, fill, unseen, matching } => RuleV3::Indicators {
                categories: CategoriesV3 { levels, fill, other: None, matching },
                unseen,
            },
        };
        let rules = self.rules.into_iter().map(|(name, rule)| (name, migrate(rule))).collect();
        Ok(V3 { rules, options: self.options, conventions: self.conventions })
    }
}

impl RuleV3 {
    fn of(rule: &Rule) -> Self {
        match rule {
            Rule::Number(quantity) => Self::Number(quantity.into()),
            Rule::Indicators { categories, unseen, .. } => {
                Self::Indicators { categories: categories.into(), unseen: unseen.clone() }
            }
            Rule::IsMissing => Self::IsMissing,
            Rule::Words(Vocabulary { terms, weights, counting, .. }) => Self::Words {
                terms: terms.clone(),
                weights: weights.clone(),
                longest_phrase: counting.longest_phrase,
                is_sublinear: counting.is_sublinear,
            },
        }
    }

    fn into_rule(self, options: Options) -> Result<Rule> {
        match self {
            Self::Number(quantity) => Ok(Rule::Number(quantity.try_into()?)),
            Self::Indicators { categories, unseen } => {
                Rule::indicators(categories.try_into()?, unseen, options)
            }
            Self::IsMissing => Ok(Rule::IsMissing),
            Self::Words { terms, weights, longest_phrase, is_sublinear } => {
                Vocabulary::new(terms, weights, Counting { longest_phrase, is_sublinear })
                    .map(Rule::Words)
            }
        }
    }
}

impl Encoding {
    fn to_wire(&self) -> V3 {
        let Options { keeps_first, allows_unseen, is_sparse } = self.options;
        V3 {
            rules: self.rules.iter().map(|(name, rule)| (name.clone(), RuleV3::of(rule))).collect(),
            options: OptionsV1 { keeps_first, allows_unseen, is_sparse },
            conventions: (&self.reading).into(),
        }
    }

    fn from_wire(wire: V3) -> Result<Self> {
        let OptionsV1 { keeps_first, allows_unseen, is_sparse } = wire.options;
        let options = Options { keeps_first, allows_unseen, is_sparse };
        let rules = wire.rules.into_iter().map(|(name, rule)| Ok((name, rule.into_rule(options)?)));
        Self::new(rules.collect::<Result<_>>()?, options, wire.conventions.into())
    }
}

statlearn_core::saved_model!(
    Encoding as "Encoding",
    version 3 as V3,
    version 2 as V2 => V2::migrate,
    version 1 as V1 => V1::migrate,
);
