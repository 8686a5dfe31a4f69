//! The weight of each pair of codes, stored sparsely so that thousands of classes cost little.

use std::fmt;

use statlearn_core::faer::Mat;
use statlearn_core::{Assignments, Result, try_mat, try_zeros};

use crate::Weighted;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
    pub weight: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CrossTable {
    /// The cells of positive weight, sorted by row and then by column.
    pub cells: Vec<Cell>,
    pub row_sums: Vec<f64>,
    pub column_sums: Vec<f64>,
    pub total: f64,
}

impl CrossTable {
    /// Counts the pairs of codes, leaving out those with a trimmed one.
    pub fn new(
        rows: &[u32],
        columns: &[u32],
        (n_rows, n_columns): (usize, usize),
        weights: Weighted<'_>,
    ) -> Result<Self> {
        let entries =
            rows.iter().zip(columns).enumerate().filter_map(|(index, (&row, &column))| {
                let cell =
                    Cell { row: row as usize, column: column as usize, weight: weights.of(index) };
                (row != Assignments::TRIMMED && column != Assignments::TRIMMED).then_some(cell)
            });
        let sums = |length| try_zeros("the sizes of the classes", length, 1);
        let (row_sums, column_sums) = (sums(n_rows)?, sums(n_columns)?);
        let mut cells = if n_rows.saturating_mul(n_columns) <= 2 * rows.len() {
            count_densely(entries, n_rows, n_columns)
        } else {
            count_by_sorting(entries, n_rows)
        };
        cells.retain(|cell| cell.weight > 0.0);
        Ok(Self::from_cells(cells, row_sums, column_sums))
    }

    /// The same cells in a square table, at the given increasing rows and columns.
    pub fn spread(mut self, row_of: &[u32], column_of: &[u32], size: usize) -> Self {
        for cell in &mut self.cells {
            (cell.row, cell.column) = (row_of[cell.row] as usize, column_of[cell.column] as usize);
        }
        Self::from_cells(self.cells, vec![0.0; size], vec![0.0; size])
    }

    fn from_cells(cells: Vec<Cell>, mut row_sums: Vec<f64>, mut column_sums: Vec<f64>) -> Self {
        for cell in &cells {
            row_sums[cell.row] += cell.weight;
            column_sums[cell.column] += cell.weight;
        }
        let total = cells.iter().map(|cell| cell.weight).sum();
        Self { cells, row_sums, column_sums, total }
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        let found = self.cells.binary_search_by_key(&(row, column), |cell| (cell.row, cell.column));
        found.map_or(0.0, |index| self.cells[index].weight)
    }

    pub fn to_mat(&self) -> Result<Mat<f64>> {
        let mut matrix =
            try_mat("the confusion matrix", self.row_sums.len(), self.column_sums.len())?;
        self.cells.iter().for_each(|cell| matrix[(cell.row, cell.column)] = cell.weight);
        Ok(matrix)
    }
}

fn count_densely(
    entries: impl Iterator<Item = Cell>,
    n_rows: usize,
    n_columns: usize,
) -> Vec<Cell> {
    let mut sums = vec![0.0; n_rows * n_columns];
    entries.for_each(|entry| sums[entry.row * n_columns + entry.column] += entry.weight);
    let filled = sums.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0);
    filled
        .map(|(at, weight)| Cell { row: at / n_columns, column: at % n_columns, weight })
        .collect()
}

fn count_by_sorting(entries: impl Iterator<Item = Cell>, n_rows: usize) -> Vec<Cell> {
    let mut by_row = vec![Vec::new(); n_rows];
    entries.for_each(|entry| by_row[entry.row].push((entry.column, entry.weight)));
    let mut cells = Vec::new();
    for (row, mut entries) in by_row.into_iter().enumerate() {
        entries.sort_unstable_by_key(|entry| entry.0);
        cells.extend(entries.chunk_by(|a, b| a.0 == b.0).map(|run| Cell {
            row,
            column: run[0].0,
            weight: run.iter().map(|entry| entry.1).sum(),
        }));
    }
    cells
}

/// Writes a table of counts with aligned columns. Beyond 40 rows or columns, it shows the first 40.
pub(crate) fn write_counts(
    f: &mut fmt::Formatter<'_>,
    corner: &str,
    (n_rows, n_columns): (usize, usize),
    name: impl Fn(usize) -> String,
    count: impl Fn(usize, usize) -> f64,
) -> fmt::Result {
    const MOST: usize = 40;
    let show = |count: f64| match f.precision() {
        Some(digits) => format!("{count:.digits$}"),
        None if count.fract() == 0.0 && count < 1e15 => format!("{count}"),
        None if (0.1..1e6).contains(&count) => format!("{count:.3}"),
        None => format!("{count:.2e}"),
    };
    let columns = 0..n_columns.min(MOST);
    let mut lines =
        vec![[corner.to_owned()].into_iter().chain(columns.clone().map(&name)).collect()];
    lines.extend((0..n_rows.min(MOST)).map(|row| -> Vec<String> {
        let counts = columns.clone().map(|column| show(count(row, column)));
        [name(row)].into_iter().chain(counts).collect()
    }));
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<usize> = (0..=columns.len()).filter_map(width).collect();
    for (index, line) in lines.iter().enumerate() {
        write!(f, "{}{:<2$}", if index == 0 { "" } else { "\n" }, line[0], widths[0])?;
        line.iter()
            .zip(&widths)
            .skip(1)
            .try_for_each(|(text, width)| write!(f, "  {text:>width$}"))?;
    }
    if n_rows.max(n_columns) > MOST {
        write!(f, "\n(the corner of a {n_rows} × {n_columns} table)")?;
    }
    Ok(())
}
