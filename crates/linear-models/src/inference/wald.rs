//! Wald's tests of linear hypotheses.

use std::fmt;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{as_column, as_column_mut, flatten, product};
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::Cholesky;
use statlearn_linalg_utils::distributions::{chi_squared_tail, f_tail};

use super::covariance::Meat;
use super::estimates::Estimates;
use super::printed::{count, figure, probability};

/// A robust variance this far below the largest is a variance of 0, but for rounding.
const SINGULAR: f64 = 1e-12;
/// A hypothesis of which the earlier ones leave less than this share follows from them.
const REDUNDANT: f64 = 1e-14;

/// An F or χ² test.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Test {
    /// F or χ².
    pub statistic: f64,
    /// The number of coefficients under test.
    pub df: f64,
    /// For an F test, the denominator's degrees of freedom.
    pub residual_df: Option<f64>,
    /// The chance of so large a statistic, were those coefficients 0.
    pub p_value: f64,
}

impl Test {
    pub(super) fn chi_squared(statistic: f64, df: f64) -> Self {
        Self { statistic, df, residual_df: None, p_value: chi_squared_tail(statistic, df) }
    }

    pub(super) fn fisher(chi_squared: f64, df: f64, residual_df: f64) -> Self {
        let statistic = chi_squared / df;
        Self {
            statistic,
            df,
            residual_df: Some(residual_df),
            p_value: f_tail(statistic, df, residual_df),
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.residual_df {
            Some(residual_df) => write!(f, "F({}, {})", self.df, count(residual_df))?,
            None => write!(f, "χ²({})", self.df)?,
        }
        let p_value = probability(self.p_value);
        let relation = if p_value.starts_with('<') { "" } else { "= " };
        write!(f, " = {}, p {relation}{p_value}", figure(self.statistic))
    }
}

impl Estimates {
    /// F where the table has t, and χ² where it has z.
    pub(super) fn test(&self, chi_squared: f64, df: usize) -> Test {
        if self.test_df().is_finite() {
            Test::fisher(chi_squared, df as f64, self.test_df())
        } else {
            Test::chi_squared(chi_squared, df as f64)
        }
    }

    /// Each of some estimates as a standard normal, given the earlier ones, where all are 0 in truth.
    /// The squares of the last few sum to Wald's statistic for those, given the others.
    pub(super) fn standardized(
        &self,
        mut roots: Mat<f64>,
        mut values: Vec<f64>,
    ) -> Result<Vec<f64>> {
        orthonormalise(&mut roots, &mut values)?;
        let singular = || {
            let message = "the covariance of those slopes is singular: some rows are fitted exactly, \
                           or there are no more clusters than slopes";
            Error::new(ErrorKind::Degenerate, message)
        };
        match &self.covariance.meat {
            Meat::Dispersion(dispersion) => values.iter_mut().for_each(|z| *z /= dispersion.sqrt()),
            Meat::Matrix(meat) => {
                let covariance =
                    product(roots.transpose(), self.covariance.times(roots.as_ref()).as_ref());
                let least_pivot = (SINGULAR * meat.norm_max()).sqrt();
                let is_regular =
                    |c: &Cholesky| (0..values.len()).all(|i| c.lower()[(i, i)] > least_pivot);
                let cholesky = Cholesky::new(covariance.as_ref()).filter(is_regular);
                cholesky.ok_or_else(singular)?.solve_lower(as_column_mut(&mut values));
            }
        }
        if dot(&values, &values).is_finite() { Ok(values) } else { Err(singular()) }
    }

    /// The places among the terms of these columns' slopes, column by column.
    pub(super) fn places_of(&self, columns: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut places = vec![Vec::new(); self.n_columns];
        for (place, parameter) in self.parameters.iter().enumerate() {
            parameter.column.iter().for_each(|&j| places[j].push(place));
        }
        columns.into_iter().flat_map(|j| std::mem::take(&mut places[j])).collect()
    }

    /// The roots and the values of the terms at these places.
    pub(super) fn at_places(&self, places: &[usize]) -> (Mat<f64>, Vec<f64>) {
        let roots =
            Mat::from_fn(self.roots.nrows(), places.len(), |i, k| self.roots[(i, places[k])]);
        (roots, places.iter().map(|&place| self.parameters[place].estimate).collect())
    }

    /// Wald's test that the slopes of these columns are all 0, under the table's own covariance.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Ols, StandardErrors};
    ///
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    /// let robust = Ols::new().fit(&x, &y)?.inference_with(Data::new(&x, &y), StandardErrors::Hc3)?;
    /// let (test, slope) = (robust.wald_test(&[0])?, &robust.terms()[1]);
    /// assert!((test.p_value - slope.p_value.unwrap()).abs() < 1e-12);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn wald_test(&self, columns: &[usize]) -> Result<Test> {
        check::at_least("the number of columns under test", columns.len(), 1)?;
        for (index, &j) in columns.iter().enumerate() {
            if j >= self.n_columns || self.dependent.contains(&j) || columns[..index].contains(&j) {
                let must_be = "a column that has a term in the table, and is listed once";
                return Err(Error::setting("each column under test", j, must_be));
            }
        }
        let (roots, values) = self.at_places(&self.places_of(columns.iter().copied()));
        let z = self.standardized(roots, values)?;
        Ok(self.test(dot(&z, &z), z.len()))
    }

    /// A weight for each of the [`terms`](Self::terms), from the names of those whose weight is not 0.
    pub fn combination(&self, weights: &[(&str, f64)]) -> Result<Vec<f64>> {
        let names = Vec::from_iter(self.parameters.iter().map(|parameter| self.name_of(parameter)));
        let mut combination = vec![0.0; names.len()];
        for &(name, weight) in weights {
            let unknown = || {
                Error::setting("each name", format_args!("{name:?}"), "that of a term in the table")
            };
            combination[names.iter().position(|known| known == name).ok_or_else(unknown)?] +=
                weight;
        }
        Ok(combination)
    }

    /// The roots and the values of some combinations of the terms.
    pub(super) fn combined(
        &self,
        combinations: &[impl AsRef<[f64]>],
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        for combination in combinations {
            check::length("a combination", combination.as_ref().len(), self.parameters.len())?;
            check::finite("a combination", combination.as_ref())?;
        }
        let weights = Mat::from_fn(self.parameters.len(), combinations.len(), |i, k| {
            combinations[k].as_ref()[i]
        });
        let estimates = Vec::from_iter(self.parameters.iter().map(|parameter| parameter.estimate));
        let values = flatten(product(weights.transpose(), as_column(&estimates)).as_ref());
        Ok((product(self.roots.as_ref(), weights.as_ref()), values))
    }

    /// Wald's test that each combination of the [`terms`](Self::terms) equals its value, as R's
    /// `car::linearHypothesis`.
    ///
    /// ```
    /// use statlearn_linear_models::{Data, Ols};
    ///
    /// let x = [[0.0, 1.0], [1.0, 0.0], [2.0, 2.0], [3.0, 1.0], [1.0, 3.0]];
    /// let y = [1.1, 0.9, 4.2, 3.8, 4.0];
    /// let fit = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(["labour", "capital"])?;
    /// let difference = fit.combination(&[("labour", 1.0), ("capital", -1.0)])?;
    /// assert!(fit.linear_test(&[difference], &[0.0])?.p_value > 0.05);
    /// # Ok::<(), statlearn_linear_models::Error>(())
    /// ```
    pub fn linear_test(&self, combinations: &[impl AsRef<[f64]>], values: &[f64]) -> Result<Test> {
        check::at_least("the number of combinations", combinations.len(), 1)?;
        check::length("values", values.len(), combinations.len())?;
        check::finite("values", values)?;
        let (roots, mut differences) = self.combined(combinations)?;
        add_scaled(&mut differences, -1.0, values);
        let z = self.standardized(roots, differences)?;
        Ok(self.test(dot(&z, &z), z.len()))
    }
}

/// Gram-Schmidt on the roots, twice for accuracy, with the same operations on the values.
pub(super) fn orthonormalise(roots: &mut Mat<f64>, values: &mut [f64]) -> Result<()> {
    for k in 0..values.len() {
        let mut root = roots.col_as_slice(k).to_vec();
        let whole = roots.col(k).norm_l2();
        for earlier in (0..k).chain(0..k) {
            let overlap = dot(&root, roots.col_as_slice(earlier));
            add_scaled(&mut root, -overlap, roots.col_as_slice(earlier));
            values[k] -= overlap * values[earlier];
        }
        let left = as_column(&root).norm_l2();
        if left <= REDUNDANT * whole {
            let message =
                format!("hypothesis {k} is empty, or follows from the earlier ones; leave it out");
            return Err(Error::new(ErrorKind::InvalidSetting, message));
        }
        roots.col_as_slice_mut(k).iter_mut().zip(root).for_each(|(to, from)| *to = from / left);
        values[k] /= left;
    }
    Ok(())
}
