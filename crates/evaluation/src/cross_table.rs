//! The weight of each pair of codes, stored sparsely so that thousands of classes cost little.

use statlearn_core::faer::Mat;
use statlearn_core::{Assignments, Result, try_mat, try_zeros};

use crate::fast::counting::{Cell, count_cells};
use crate::weighted::Weighted;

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
        shape: (usize, usize),
        weights: Weighted<'_>,
    ) -> Result<Self> {
        let (n_rows, n_columns) = shape;
        let row_sums = try_zeros("the sizes of the classes", n_rows, 1)?;
        let column_sums = try_zeros("the sizes of the classes", n_columns, 1)?;
        let entries =
            rows.iter().zip(columns).enumerate().filter_map(|(index, (&row, &column))| {
                let is_kept = row != Assignments::TRIMMED && column != Assignments::TRIMMED;
                let weight = weights.of(index);
                is_kept.then_some(Cell { row: row as usize, column: column as usize, weight })
            });
        let cells = count_cells(entries, rows.len(), n_rows, n_columns);
        Ok(Self::from_cells(cells, row_sums, column_sums))
    }

    /// The same cells in a square table, at the given increasing rows and columns.
    pub fn into_square(mut self, row_of: &[u32], column_of: &[u32], size: usize) -> Self {
        for cell in &mut self.cells {
            cell.row = row_of[cell.row] as usize;
            cell.column = column_of[cell.column] as usize;
        }
        Self::from_cells(self.cells, vec![0.0; size], vec![0.0; size])
    }

    /// The sums must be zeros.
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
        for cell in &self.cells {
            matrix[(cell.row, cell.column)] = cell.weight;
        }
        Ok(matrix)
    }
}
