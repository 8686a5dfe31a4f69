//! A summary of each column.

use statlearn_linalg_utils::interpolated_quantile;

use super::{Origin, Table};
use crate::column::{Column, Factor, Levels, Values, commonest};

const STATISTICS: [&str; 7] = ["mean", "sd", "min", "q1", "median", "q3", "max"];

impl Table {
    /// A table with a row for each column of this one, which prints in full.
    ///
    /// It gives the `kind`, and the numbers of `missing` and `distinct` values. For numbers and
    /// booleans it gives `mean`, `sd`, `min`, `q1`, `median`, `q3` and `max`, with the divisor n − 1
    /// and R's default quantiles. `note` has the range of dates, or the commonest level.
    ///
    /// ```
    /// let summary = statlearn_data::TableReader::new().parse("x\n1\n2\n6\nNA\n")?.describe();
    /// assert_eq!((summary.numbers("mean")?, summary.numbers("q3")?), (&[3.0][..], &[4.0][..]));
    /// # Ok::<(), statlearn_data::Error>(())
    /// ```
    #[must_use]
    pub fn describe(&self) -> Self {
        let text = |name, cell: &dyn Fn(&Column) -> Option<String>| {
            Column::new(name, Values::Text(self.columns.iter().map(cell).collect::<Factor>()))
        };
        let count = |name, count: fn(&Column) -> usize| {
            Column::integers(name, self.columns.iter().map(|column| count(column) as i64))
        };
        let mut columns = vec![
            text("kind", &|column| Some(column.kind().to_string())),
            count("missing", Column::n_missing),
            count("distinct", Column::n_distinct),
        ];
        let by_column: Vec<[f64; 7]> = self.columns.iter().map(statistics).collect();
        for (index, name) in STATISTICS.into_iter().enumerate() {
            let values: Vec<f64> = by_column.iter().map(|values| values[index]).collect();
            columns.push(Column::numeric(name, values));
        }
        columns.push(text("note", &|column| Some(note(column).unwrap_or_default())));
        let names = text("column", &|column| Some(column.name.clone()));
        let summary = Self::assemble(columns, Some(names), Origin::numbered(0..by_column.len()));
        Self { prints_in_full: true, ..summary.expect("each has a row for each column") }
    }
}

fn statistics(column: &Column) -> [f64; 7] {
    let number = |row| column.number(row).or_else(|| column.boolean(row).map(f64::from));
    let mut sorted: Vec<f64> = (0..column.len()).filter_map(number).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let Some(mean) = mean(&sorted) else { return [f64::NAN; 7] };
    let [min, q1, median, q3, max] = [0.0, 0.25, 0.5, 0.75, 1.0]
        .map(|share| interpolated_quantile(&sorted, None, share).unwrap_or(f64::NAN));
    // Deviations are scaled to at most 2, so that their squares neither overflow nor vanish.
    let scale = (max / 2.0 - min / 2.0).max(f64::MIN_POSITIVE);
    let deviation = |value: &f64| (value / 2.0 - mean / 2.0) / scale * 2.0;
    let squares: f64 = sorted.iter().map(|value| deviation(value).powi(2)).sum();
    let sd = scale * (squares / (sorted.len() - 1) as f64).sqrt();
    [mean, if sd.is_finite() { sd } else { f64::NAN }, min, q1, median, q3, max]
}

/// It sums around the first value, which keeps the digits of values that are far from zero.
fn mean(values: &[f64]) -> Option<f64> {
    let first = *values.first()?;
    let count = values.len() as f64;
    Some(first + values.iter().map(|value| value / count - first / count).sum::<f64>())
}

fn note(column: &Column) -> Option<String> {
    match &*column.values {
        Values::Numbers(_) => column.unit.as_ref().map(|unit| format!("in {unit}")),
        Values::Booleans(_) => None,
        Values::Text(_) => {
            let levels = Levels::of(column);
            let place = commonest(&levels.counts())?;
            Some(format!("commonest: {} ({})", levels.names[place], levels.counts()[place]))
        }
        Values::Times(times) => {
            let rows = (0..column.len()).filter(|&row| !column.is_missing(row));
            let first = rows.clone().min_by_key(|&row| times.values[row])?;
            let last = rows.max_by_key(|&row| times.values[row])?;
            Some(format!("{} to {}", times.label(first)?, times.label(last)?))
        }
    }
}
