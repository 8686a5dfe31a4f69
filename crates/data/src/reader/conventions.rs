//! How a file was read. An encoding keeps this, so that new rows are read in the same way.

use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Conventions {
    pub encoding: Option<String>,
    pub missing_values: Vec<String>,
    pub keeps_usual_markers: bool,
    pub drops_flags: bool,
    pub roles: BTreeMap<String, Role>,
    pub date_formats: BTreeMap<String, String>,
    /// What was found or set for one file. For another, it only settles doubts.
    pub precedent: Precedent,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Precedent {
    pub sheet: Option<String>,
    pub has_no_header: bool,
    pub row_names: Option<bool>,
    pub decimal_comma: Option<bool>,
    pub day_first: BTreeMap<String, bool>,
}

/// What the user said that a column is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Text,
    /// Text in which `NA` is a code.
    Codes,
    /// Numbers, among which any word is missing.
    Numeric,
    Skipped,
}

impl Conventions {
    /// Whether a tidy cell stands for a missing value.
    pub fn is_missing(&self, cell: &str) -> bool {
        cell.is_empty()
            || (!self.keeps_usual_markers && is_usual_marker(cell))
            || self.is_own_marker(cell)
    }

    pub fn is_own_marker(&self, cell: &str) -> bool {
        self.missing_values.iter().any(|marker| marker == cell)
    }

    /// The markers that are numbers, since `-999` also marks `-999.0`.
    pub fn missing_numbers(&self) -> Vec<f64> {
        self.missing_values.iter().filter_map(|marker| marker.parse().ok()).collect()
    }
}

fn is_usual_marker(cell: &str) -> bool {
    const MARKERS: [&str; 8] = ["NA", "N/A", "NaN", "null", "#N/A", "<NA>", "?", ":"];
    MARKERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}
