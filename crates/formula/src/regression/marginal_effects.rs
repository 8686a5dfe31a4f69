//! Average marginal effects of a table's columns, through all the terms that they are in.

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::{Column, Table};
use statlearn_linear_models::{Change, Inference, Quantities};

use super::variables::{Values, in_place_of};
use crate::TableModel;

/// The step of a central difference, in standard deviations. Its error is about the square of this,
/// and its rounding about ε over this.
const STEP: f64 = 1e-5;

impl<M> TableModel<M> {
    /// The effect of each of some columns on the mean, averaged over the training table. No columns
    /// stands for all.
    ///
    /// For a number it is the derivative. For a factor, or a number with two values, it is the change
    /// from the first level to each other. The covariance is that of the `inference`, which must be
    /// this model's.
    ///
    /// ```
    /// use statlearn_formula::{TableReader, WithFormula};
    /// use statlearn_linear_models::Ols;
    ///
    /// let table = TableReader::new().parse("y,x\n1,1\n4,2\n9,3\n16,4\n25,5\n")?;
    /// let fit = Ols::new().formula("y ~ x + I(x^2)").fit(&table)?;
    /// let effects = fit.average_marginal_effects(&fit.inference(&table)?, &table, &[], 0.95)?;
    /// assert!((effects.rows()[0].interval.estimate - 6.0).abs() < 1e-8);
    /// # Ok::<(), statlearn_formula::Error>(())
    /// ```
    pub fn average_marginal_effects(
        &self,
        inference: &Inference,
        table: &Table,
        columns: &[&str],
        level: f64,
    ) -> Result<Quantities> {
        let design = self.formula_design()?;
        design.require_predictors(columns)?;
        let names = if columns.is_empty() { design.predictors() } else { columns.to_vec() };
        let table = &table.select(design.columns())?;
        let values = names
            .iter()
            .map(|name| design.values_of(table, name, false))
            .collect::<Result<Vec<_>>>()?;
        let with = |column: Column| self.features(&table.with_column(column)?);

        let change = |name: &str, values: &Values, level: usize| match values {
            Values::Levels(levels, labels) => {
                let at = |level: usize| {
                    with(levels.select_rows(&vec![level; table.n_rows()])?.column(name)?.clone())
                };
                Ok(Change {
                    name: format!("{name}: {} - {}", labels[level], labels[0]),
                    from: at(0)?,
                    to: at(level)?,
                    per: 1.0,
                })
            }
            Values::Numbers { .. } if design.has_steps_in(name) => {
                let message = format!(
                    "the formula has steps in {name:?}, so it has no derivative; list the other columns"
                );
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            Values::Numbers { deviation, .. } => {
                let numbers = table.numbers(name)?;
                let per = STEP * deviation;
                let at = |shift: f64| {
                    with(in_place_of(table, name, numbers.iter().map(|x| x + shift).collect())?)
                };
                Ok(Change { name: name.to_owned(), from: at(-0.5 * per)?, to: at(0.5 * per)?, per })
            }
        };
        let changes = names.iter().zip(&values).flat_map(|(name, values)| {
            let end = if let Values::Levels(_, labels) = values { labels.len() } else { 2 };
            (1..end).map(move |level| change(name, values, level))
        });
        inference.average_changes(changes, level)
    }
}
