//! Several models in one table.

use std::collections::HashMap;
use std::fmt;

use super::estimates::{Estimates, Term};
use super::printed::{Cell, PrintedTable};

/// A column for each model: each estimate over its standard error, and then the figures of the fit.
///
/// ```
/// use statlearn_linear_models::{Data, Family, Glm, Ols, SideBySide};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 2.0, 6.0]);
/// let data = Data::new(&x, &y);
/// let linear = Ols::new().fit_with(data)?.inference(data)?;
/// let counts = Glm::new(Family::poisson()).fit_with(data)?.inference(data)?;
/// let both = SideBySide::new().model("linear", &linear).model("Poisson", &counts);
/// println!("{both}\n{}", both.table().to_latex());
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct SideBySide<'a> {
    models: Vec<(String, &'a Estimates)>,
}

impl<'a> SideBySide<'a> {
    /// No models yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column. Terms of the same name share a row.
    #[must_use]
    pub fn model(mut self, name: impl Into<String>, estimates: &'a Estimates) -> Self {
        self.models.push((name.into(), estimates));
        self
    }

    /// The table, for export.
    pub fn table(&self) -> PrintedTable {
        let mut table = PrintedTable::new(
            ["term"].into_iter().chain(self.models.iter().map(|model| &*model.0)),
        );
        let mut names = Vec::new();
        let mut terms: HashMap<String, Vec<Option<Term>>> = HashMap::new();
        for (place, (_, model)) in self.models.iter().enumerate() {
            for term in model.terms() {
                let row = terms.entry(term.name.clone()).or_insert_with(|| {
                    names.push(term.name.clone());
                    vec![None; self.models.len()]
                });
                row[place] = Some(term);
            }
        }
        for name in &names {
            let cells = |cell: fn(&Term) -> Cell| {
                terms[name].iter().map(move |term| term.as_ref().map_or(Cell::Empty, cell))
            };
            table.push(name, cells(|term| Cell::Starred(term.estimate, term.p_value)));
            table.push("", cells(|term| Cell::Bracketed(term.standard_error)));
        }

        let mut push =
            |name: &str, kind: fn(f64) -> Cell, figure: fn(&Estimates) -> Option<f64>| {
                let cells =
                    Vec::from_iter(self.models.iter().map(|model| Cell::of(kind, figure(model.1))));
                if cells.iter().any(|cell| *cell != Cell::Empty) {
                    table.push(name, cells);
                }
            };
        push("observations", Cell::Count, |model| Some(model.n_observations));
        push("R²", Cell::Figure, |model| {
            model
                .deviances
                .filter(|_| model.is_least_squares())
                .map(|[deviance, null]| 1.0 - deviance / null)
        });
        push("log-likelihood", Cell::Figure, |model| {
            model.shows_likelihood.then(|| model.log_likelihood())
        });
        push("AIC", Cell::Figure, |model| model.shows_likelihood.then(|| model.aic()));
        table
    }
}

impl fmt::Display for SideBySide<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\nStandard errors in brackets; * p < 0.05, ** p < 0.01, *** p < 0.001",
            self.table()
        )?;
        let robust = self.models.iter().filter(|model| model.1.covariance.is_robust());
        robust.into_iter().try_for_each(|(name, model)| {
            write!(f, "\n{name}:{}", model.covariance.description.trim_start_matches(';'))
        })
    }
}
