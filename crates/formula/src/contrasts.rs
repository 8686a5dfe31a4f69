//! The columns that stand for a factor.

use statlearn_core::{Axis, Compressed, Result};
use statlearn_data::design::indicators;

use crate::bases::orthonormal_polynomials;
use crate::limits;

/// How a factor of k levels is coded in k − 1 columns. Each matches R's function of that name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Contrasts {
    /// Each later level against the first, named `dose=high`: `contr.treatment`.
    #[default]
    Treatment,
    /// Each level but the last against the mean of all, named `dose[S.high]`: `contr.sum`.
    Sum,
    /// Each later level against the mean of those before it, named `dose[H.high]`: `contr.helmert`.
    Helmert,
    /// Orthonormal trends over equally spaced levels, named `dose.L`, `dose.Q`, `dose.C`, `dose^4`
    /// and so on: `contr.poly`.
    Polynomial,
}

impl Contrasts {
    /// Its name in `C(f, name)`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Treatment => "treatment",
            Self::Sum => "sum",
            Self::Helmert => "helmert",
            Self::Polynomial => "poly",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("contr.").unwrap_or(name);
        [Self::Treatment, Self::Sum, Self::Helmert, Self::Polynomial]
            .into_iter()
            .find(|kind| kind.name() == name)
    }

    /// A row for each of k ≥ 1 levels.
    pub(crate) fn matrix(self, k: usize) -> Result<Compressed> {
        let last = k - 1;
        let mut matrix = Compressed::empty(Axis::Rows, last)?;
        match self {
            Self::Treatment => matrix = indicators(k, 1)?,
            Self::Sum => {
                (0..last).try_for_each(|level| matrix.push_line([(level, 1.0)]))?;
                matrix.push_line((0..last).map(|column| (column, -1.0)))?;
            }
            Self::Helmert => {
                limits::check("the number of levels under Helmert's contrasts", k, limits::PIECES)?;
                for level in 0..k {
                    let own = level.checked_sub(1).map(|column| (column, level as f64));
                    matrix.push_line(
                        own.into_iter().chain((level..last).map(|column| (column, -1.0))),
                    )?;
                }
            }
            Self::Polynomial => {
                limits::check("the degree of polynomial contrasts", last, limits::DEGREE)?;
                let scores = Vec::from_iter((0..k).map(|level| level as f64));
                let (trends, _) = orthonormal_polynomials(&scores, last, &mut Default::default())?;
                for level in 0..k {
                    matrix.push_line(trends[1..].iter().map(|trend| trend[level]).enumerate())?;
                }
            }
        }
        Ok(matrix)
    }

    /// What follows the factor's name in the name of each column.
    pub(crate) fn suffixes(self, levels: &[&str]) -> Vec<String> {
        let suffix = |column: usize| match (self, column) {
            (Self::Treatment, _) => format!("={}", levels[column + 1]),
            (Self::Sum, _) => format!("[S.{}]", levels[column]),
            (Self::Helmert, _) => format!("[H.{}]", levels[column + 1]),
            (Self::Polynomial, 0..3) => [".L", ".Q", ".C"][column].to_owned(),
            (Self::Polynomial, _) => format!("^{}", column + 1),
        };
        (0..levels.len() - 1).map(suffix).collect()
    }
}
