//! The saved forms of an encoding. A released one never changes.

use serde::{Deserialize, Serialize};
use statlearn_core::Result;

use super::rule::{Categories, Matching, Quantity, Rule, Scale};
use super::{Encoding, Options};
use crate::reader::{Conventions, Precedent, Role};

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

#[derive(Serialize, Deserialize, Default)]
struct ConventionsV2 {
    encoding: Option<String>,
    missing_values: Vec<String>,
    keeps_usual_markers: bool,
    drops_flags: bool,
    roles: Vec<(String, RoleV2)>,
    date_formats: Vec<(String, String)>,
    sheet: Option<String>,
    has_no_header: bool,
    row_names: Option<bool>,
    decimal_comma: Option<bool>,
    day_first: Vec<(String, bool)>,
}

/// Defines the saved form of an enum without fields, and the conversions both ways.
macro_rules! saved_enum {
    ($saved:ident for $live:ident: $($variant:ident),+) => {
        #[derive(Serialize, Deserialize)]
        enum $saved {
            $($variant),+
        }

        impl From<$live> for $saved {
            fn from(value: $live) -> Self {
                match value {
                    $($live::$variant => Self::$variant),+
                }
            }
        }

        impl From<$saved> for $live {
            fn from(value: $saved) -> Self {
                match value {
                    $($saved::$variant => Self::$variant),+
                }
            }
        }
    };
}

saved_enum!(ScaleV2 for Scale: Plain, Calendar, Utc, TimeOfDay);
saved_enum!(MatchingV2 for Matching: Text, Code, Number, Boolean, Date);
saved_enum!(RoleV2 for Role: Text, Codes, Numeric, Skipped);

impl V1 {
    /// Version 1 read a column as numbers if its levels were printed numbers, and gave an unseen
    /// category zeros.
    fn migrate(self) -> Result<V2> {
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
        Ok(V2 { rules, options: self.options, conventions: ConventionsV2::default() })
    }
}

impl From<Rule> for RuleV2 {
    fn from(rule: Rule) -> Self {
        match rule {
            Rule::Number(Quantity { fill, scale, unit }) => {
                Self::Number { fill, scale: scale.into(), unit }
            }
            Rule::Indicators(Categories { levels, fill, unseen, matching }) => {
                Self::Indicators { levels, fill, unseen, matching: matching.into() }
            }
        }
    }
}

impl From<RuleV2> for Rule {
    fn from(rule: RuleV2) -> Self {
        match rule {
            RuleV2::Number { fill, scale, unit } => {
                Self::Number(Quantity { fill, scale: scale.into(), unit })
            }
            RuleV2::Indicators { levels, fill, unseen, matching } => {
                Self::Indicators(Categories { levels, fill, unseen, matching: matching.into() })
            }
        }
    }
}

impl From<Conventions> for ConventionsV2 {
    fn from(live: Conventions) -> Self {
        let Precedent { sheet, has_no_header, row_names, decimal_comma, day_first } =
            live.precedent;
        Self {
            encoding: live.encoding,
            missing_values: live.missing_values,
            keeps_usual_markers: live.keeps_usual_markers,
            drops_flags: live.drops_flags,
            roles: converted(live.roles),
            date_formats: converted(live.date_formats),
            sheet,
            has_no_header,
            row_names,
            decimal_comma,
            day_first: converted(day_first),
        }
    }
}

impl From<ConventionsV2> for Conventions {
    fn from(saved: ConventionsV2) -> Self {
        Self {
            encoding: saved.encoding,
            missing_values: saved.missing_values,
            keeps_usual_markers: saved.keeps_usual_markers,
            drops_flags: saved.drops_flags,
            roles: converted(saved.roles),
            date_formats: converted(saved.date_formats),
            precedent: Precedent {
                sheet: saved.sheet,
                has_no_header: saved.has_no_header,
                row_names: saved.row_names,
                decimal_comma: saved.decimal_comma,
                day_first: converted(saved.day_first),
            },
        }
    }
}

fn converted<A: Into<B>, B, C: FromIterator<(String, B)>>(
    by_column: impl IntoIterator<Item = (String, A)>,
) -> C {
    by_column.into_iter().map(|(name, value)| (name, value.into())).collect()
}

impl Encoding {
    fn to_wire(&self) -> V2 {
        let Options { keeps_first, allows_unseen, is_sparse } = self.options;
        V2 {
            rules: converted(self.rules.clone()),
            options: OptionsV1 { keeps_first, allows_unseen, is_sparse },
            conventions: self.conventions.clone().into(),
        }
    }

    fn from_wire(wire: V2) -> Result<Self> {
        let OptionsV1 { keeps_first, allows_unseen, is_sparse } = wire.options;
        let options = Options { keeps_first, allows_unseen, is_sparse };
        Self::new(converted(wire.rules), options, wire.conventions.into())
    }
}

statlearn_core::saved_model!(Encoding as "Encoding", version 2 as V2, version 1 as V1 => V1::migrate);
