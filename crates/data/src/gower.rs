//! Gower's (1971) distance between the rows of a table.

use statlearn_compute::dispatch;
use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::Distances;

use crate::column::{Column, Factor, Levels};
use crate::table::Table;

/// The distance of two rows that have no column in common. No other is above 1.
const UNDEFINED: f64 = 2.0;
/// The pairs whose sums are held at a time, in the cache.
const RUN: usize = 512;

/// Distances for a table of numbers, categories and missing values, for hierarchies, k-medoids, density
/// clustering and the silhouette.
///
/// The distance of two rows is the weighted mean, over the columns in which both have a value, of a
/// difference from 0 to 1. For numbers, dates and times, that is the absolute difference over the column's
/// range. For text and booleans, it is 0 if they are equal and 1 if not. Leave out names and IDs first.
///
/// It matches R's `cluster::daisy(x, metric = "gower")`, where booleans are factors. It takes O(n²·p) time
/// and 4n² bytes.
///
/// ```
/// use statlearn_data::{Gower, TableReader};
///
/// let table = TableReader::new().parse("age,town\n20,Bern\n30,Bern\n60,NA\n")?;
/// assert_eq!(Gower::new().distances(&table)?.condensed(), [0.125, 1.0, 0.75]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Gower {
    weights: Vec<(String, f64)>,
    scales: Vec<(String, Scale)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scale {
    Interval,
    Nominal,
    Ordinal,
    Asymmetric,
}

/// A column whose differences are min(|a − b|, 1). A missing value is NaN.
struct Variable {
    values: Vec<f64>,
    weight: f64,
    /// A pair counts if the sum of its values is above this.
    least_sum: f64,
}

impl Gower {
    /// Every column has weight 1, and the scale of its kind.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a column's weight. With 0, it is left out.
    #[must_use]
    pub fn weight(mut self, column: &str, weight: f64) -> Self {
        self.weights.push((column.to_owned(), weight));
        self
    }

    /// Treats a column of numbers as categories.
    #[must_use]
    pub fn categorical(self, column: &str) -> Self {
        self.scale(column, Scale::Nominal)
    }

    /// Treats a column's [levels](Column::levels) as equally spaced numbers, in their order.
    #[must_use]
    pub fn ordinal(self, column: &str) -> Self {
        self.scale(column, Scale::Ordinal)
    }

    /// For a column of booleans, or of 0 and 1, such as a rare symptom: two rows that both lack it are no
    /// more alike for that. R's `daisy` treats logical columns so.
    #[must_use]
    pub fn asymmetric(self, column: &str) -> Self {
        self.scale(column, Scale::Asymmetric)
    }

    fn scale(mut self, column: &str, scale: Scale) -> Self {
        self.scales.push((column.to_owned(), scale));
        self
    }

    /// The distance of each pair of rows. It is an error if some pair has no column in common.
    pub fn distances(&self, table: &Table) -> Result<Distances> {
        let variables = self.variables(table)?;
        let distances = Distances::from_rows(table.n_rows(), |row, after| {
            for (first, distances) in (row + 1..).step_by(RUN).zip(after.chunks_mut(RUN)) {
                dispatch!(|_simd| measure(&variables, row, first, distances));
            }
        })?;
        for row in 0..table.n_rows() {
            if let Some(offset) = distances.after(row).iter().position(|&it| it == UNDEFINED) {
                let message = format!(
                    "rows {row} and {} have no column in which they can be compared, and so no distance; \
                     drop one of them, or fill its missing values",
                    row + 1 + offset
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
        }
        Ok(distances)
    }

    fn variables(&self, table: &Table) -> Result<Vec<Variable>> {
        for (name, weight) in &self.weights {
            table.column(name)?;
            check::non_negative("a column's weight", *weight)?;
        }
        self.scales.iter().try_for_each(|(name, _)| table.column(name).map(drop))?;
        let mut variables = Vec::new();
        for column in table.columns() {
            let weight = last_setting(&self.weights, column).unwrap_or(1.0);
            if weight > 0.0 {
                let by_kind =
                    if column.is_categorical() { Scale::Nominal } else { Scale::Interval };
                let scale = last_setting(&self.scales, column).unwrap_or(by_kind);
                let least_sum = if scale == Scale::Asymmetric { 0.0 } else { -1.0 };
                variables.push(Variable { values: scale.values(column)?, weight, least_sum });
            }
        }
        if variables.is_empty() || table.n_rows() == 0 {
            let message = "Gower's distance needs a row, and a column of positive weight";
            return Err(Error::new(ErrorKind::Shape, message));
        }
        // In this unit, no sum of the weights overflows.
        let greatest = variables.iter().map(|variable| variable.weight).fold(0.0, f64::max);
        variables.iter_mut().for_each(|variable| variable.weight /= greatest);
        Ok(variables)
    }
}

fn last_setting<T: Copy>(settings: &[(String, T)], column: &Column) -> Option<T> {
    settings.iter().rfind(|(name, _)| name == column.name()).map(|&(_, setting)| setting)
}

impl Scale {
    fn values(self, column: &Column) -> Result<Vec<f64>> {
        let places = || -> Vec<f64> {
            let number = |place| if place == Factor::MISSING { f64::NAN } else { f64::from(place) };
            Levels::of(column).places.into_iter().map(number).collect()
        };
        match self {
            Self::Nominal => Ok(places()),
            Self::Ordinal => Ok(over_range(&places())),
            Self::Interval => Ok(over_range(&column.to_numbers()?)),
            Self::Asymmetric => {
                let values = column.to_numbers()?;
                match values.iter().find(|&&value| value != 0.0 && value != 1.0 && !value.is_nan())
                {
                    Some(value) => Err(column.error(format_args!(
                        "has {value}, but an asymmetric column has only 0 and 1"
                    ))),
                    None => Ok(values.into_owned()),
                }
            }
        }
    }
}

/// The values moved to run from 0 to 1.
fn over_range(values: &[f64]) -> Vec<f64> {
    // Halves, so that the range does not overflow.
    let least = values.iter().copied().fold(f64::INFINITY, f64::min) / 2.0;
    let range = values.iter().copied().fold(f64::NEG_INFINITY, f64::max) / 2.0 - least;
    values
        .iter()
        .map(|value| (value / 2.0 - least) / if range > 0.0 { range } else { 1.0 })
        .collect()
}

/// Writes the distances of a row from those that start at `first`.
#[inline(always)]
fn measure(variables: &[Variable], row: usize, first: usize, distances: &mut [f64]) {
    let mut weights = [0.0; RUN];
    distances.fill(0.0);
    for &Variable { ref values, weight, least_sum } in variables {
        let own = values[row];
        for ((sum, total), other) in distances.iter_mut().zip(&mut weights).zip(&values[first..]) {
            let difference = (own - other).abs();
            // Every comparison with NaN is false, so a missing value adds 0 to both sums.
            let weight = if own + other > least_sum { weight } else { 0.0 };
            *sum += weight * if difference < 1.0 { difference } else { 1.0 };
            *total += weight;
        }
    }
    for (sum, total) in distances.iter_mut().zip(weights) {
        *sum = if total > 0.0 { *sum / total } else { UNDEFINED };
    }
}
