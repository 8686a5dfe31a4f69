//! What an encoder does with one column.

use statlearn_core::Result;

use super::{Options, Rule, TfIdf};
use crate::Column;
use crate::design::{
    Categories, Missing, Quantity, Reading, Survey, average_level, refuse_identifier,
};

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Role {
    Number,
    Categories { is_declared: bool, least_rows: usize },
    Text(#[cfg_attr(feature = "stream", serde(with = "super::stream::TfIdfFields"))] TfIdf),
}

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct ColumnSettings {
    pub role: Role,
    pub missing: Missing,
    pub indicates_missing: bool,
}

impl ColumnSettings {
    /// The column's rule, and that of its indicator of gaps if it gets one.
    pub fn learn(
        &self,
        column: &Column,
        options: Options,
        reading: &mut Reading,
        survey: &mut Survey,
    ) -> Result<Vec<Rule>> {
        let rule = match self.role {
            Role::Number => Rule::Number(Quantity::learn(column, self.missing, survey)?),
            Role::Text(tf_idf) => Rule::Words(tf_idf.learn(column, survey)?),
            Role::Categories { is_declared, least_rows } => {
                let (categories, counts) =
                    Categories::learn(column, self.missing, least_rows, survey)?;
                if !is_declared {
                    refuse_identifier(column, &counts)?;
                }
                reading.note(column, &categories, survey)?;
                let has_average = options.allows_unseen && !options.keeps_first;
                let unseen = if has_average { average_level(&counts) } else { Vec::new() };
                Rule::indicators(categories, unseen, options)?
            }
        };
        let has_indicator = self.indicates_missing && survey.has_gaps(column)?;
        Ok([rule].into_iter().chain(has_indicator.then_some(Rule::IsMissing)).collect())
    }
}
