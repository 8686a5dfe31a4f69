//! Estimated marginal means, on the grid of all combinations of the factors' levels.

use statlearn_compute::slices::sum;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Features, Result, check, try_mat};
use statlearn_data::Table;
use statlearn_linear_models::{Inference, MarginalMeans};

use super::variables::{Values, in_place_of};
use crate::TableModel;

/// A larger grid is refused. R's `emmeans` stops at 10,000.
const MOST_CELLS: usize = 1_000_000;
/// Their covariance has the square of this many entries.
const MOST_MEANS: usize = 2_000;

impl<M> TableModel<M> {
    /// The mean at each level of some columns, or at each combination of them, as R's `emmeans`.
    ///
    /// The other factors' levels count equally, and other numbers and the offset are at their means in the table.
    /// The covariance is that of the `inference`, which must be this model's.
    ///
    /// ```
    /// use statlearn_formula::{TableReader, WithFormula};
    /// use statlearn_linear_models::{Adjustment, Ols};
    ///
    /// let text = "yield,seed,soil\n4,a,dry\n6,a,wet\n7,a,wet\n5,b,dry\n6,b,dry\n9,b,wet\n";
    /// let plots = TableReader::new().parse(text)?;
    /// let fit = Ols::new().formula("yield ~ seed * soil").fit(&plots)?;
    /// let means = fit.marginal_means(&fit.inference(&plots)?, &plots, &["seed"], 0.95)?;
    /// let difference = means.pairwise(Adjustment::Tukey)?.rows()[0].interval.estimate;
    /// assert!((difference + 2.0).abs() < 1e-12);
    /// # Ok::<(), statlearn_formula::Error>(())
    /// ```
    pub fn marginal_means(
        &self,
        inference: &Inference,
        table: &Table,
        by: &[&str],
        level: f64,
    ) -> Result<MarginalMeans> {
        let design = self.formula_design()?;
        check::at_least("the number of columns to take means by", by.len(), 1)?;
        design.require_predictors(by)?;
        // The first column changes fastest, so cell c belongs to mean c mod the number of means.
        let others = design.columns().iter().map(String::as_str).filter(|name| !by.contains(name));
        let names = Vec::from_iter(by.iter().copied().chain(others));
        let values = names
            .iter()
            .map(|name| design.values_of(table, name, by.contains(name)))
            .collect::<Result<Vec<_>>>()?;
        let n_means = n_cells(&values[..by.len()], MOST_MEANS, "means")?;
        let size = n_cells(&values, MOST_CELLS, "combinations of levels")?;

        let mut labels = vec![Vec::new(); n_means];
        let mut columns = Vec::new();
        let mut period = 1;
        for (name, values) in names.iter().zip(&values) {
            columns.push(match values {
                Values::Numbers { mean, .. } => in_place_of(table, name, vec![*mean; size])?,
                Values::Levels(levels, own) => {
                    let rows = Vec::from_iter((0..size).map(|cell| cell / period % own.len()));
                    if by.contains(name) {
                        labels
                            .iter_mut()
                            .zip(&rows)
                            .for_each(|(label, &row)| label.push(&*own[row]));
                    }
                    period *= own.len();
                    levels.select_rows(&rows)?.column(name)?.clone()
                }
            });
        }
        let grid = design.transform_sparse(&Table::new(columns)?)?;
        let averages = averaged(grid.view(), n_means)?;
        let of_rows = self.features(table)?;
        let offsets = vec![
            sum(of_rows.view().row_offsets().unwrap_or_default())
                / table.n_rows() as f64;
            n_means
        ];
        let x = Features::from(&averages).names(design.names()).offsets(&offsets);
        inference.marginal_means(x, labels.iter().map(|parts| parts.join(" ")), level)
    }
}

fn n_cells(values: &[Values], most: usize, what: &str) -> Result<usize> {
    let count =
        |values: &Values| if let Values::Levels(_, labels) = values { labels.len() } else { 1 };
    let size = values.iter().map(count).fold(1, usize::saturating_mul);
    if size > most {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("the grid would have {size} {what}, and the limit is {most}"),
        ));
    }
    Ok(size)
}

/// The average features of each mean's cells.
fn averaged(grid: Features<'_>, n_means: usize) -> Result<Mat<f64>> {
    let share = n_means as f64 / grid.n_rows() as f64;
    let mut averages = try_mat("the marginal means", n_means, grid.n_columns())?;
    grid.for_each_stored(|cell, j, value| averages[(cell % n_means, j)] += share * value);
    Ok(averages)
}
