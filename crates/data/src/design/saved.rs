//! The saved forms of a design's parts. A released one never changes.

use serde::{Deserialize, Serialize};
use statlearn_core::{Error, Result};

use super::quantity::Scale;
use super::{Categories, Matching, Quantity, Reading};
use crate::reader::{Conventions, Precedent, Role};

/// A saved [`Quantity`].
#[derive(Serialize, Deserialize)]
pub struct QuantityV2 {
    pub(crate) fill: Option<f64>,
    pub(crate) scale: ScaleV2,
    pub(crate) unit: Option<String>,
}

/// Saved [`Categories`].
#[derive(Serialize, Deserialize)]
pub struct CategoriesV3 {
    pub(crate) levels: Vec<String>,
    pub(crate) fill: Option<usize>,
    pub(crate) other: Option<usize>,
    pub(crate) matching: MatchingV2,
}

/// A saved [`Reading`].
#[derive(Serialize, Deserialize, Default)]
pub struct ConventionsV2 {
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
        pub(crate) enum $saved {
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

impl From<&Quantity> for QuantityV2 {
    fn from(live: &Quantity) -> Self {
        Self { fill: live.fill, scale: live.scale.into(), unit: live.unit.clone() }
    }
}

impl TryFrom<QuantityV2> for Quantity {
    type Error = Error;

    fn try_from(saved: QuantityV2) -> Result<Self> {
        Self { fill: saved.fill, scale: saved.scale.into(), unit: saved.unit }.checked()
    }
}

impl From<&Categories> for CategoriesV3 {
    fn from(live: &Categories) -> Self {
        Self {
            levels: live.levels().to_vec(),
            fill: live.fill,
            other: live.other,
            matching: live.matching.into(),
        }
    }
}

impl TryFrom<CategoriesV3> for Categories {
    type Error = Error;

    fn try_from(saved: CategoriesV3) -> Result<Self> {
        Self::new(saved.levels, saved.fill, saved.other, saved.matching.into())
    }
}

impl From<&Reading> for ConventionsV2 {
    fn from(reading: &Reading) -> Self {
        let live = reading.0.clone();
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

impl From<ConventionsV2> for Reading {
    fn from(saved: ConventionsV2) -> Self {
        Self(Conventions {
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
        })
    }
}

fn converted<A: Into<B>, B, C: FromIterator<(String, B)>>(
    by_column: impl IntoIterator<Item = (String, A)>,
) -> C {
    by_column.into_iter().map(|(name, value)| (name, value.into())).collect()
}
