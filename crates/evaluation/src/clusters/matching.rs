//! The best one-to-one matching of two clusterings' clusters.
//!
//! This is the assignment problem, by shortest augmenting paths over the filled cells alone: a
//! dense solver would need k² memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Comparison;
use crate::cross_table::{Cell, CrossTable};

/// The matching of clusters on which the most rows agree.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Matching {
    /// The misclassification error distance: the share of rows on which they still disagree.
    pub distance: f64,
    /// Each matched (cluster of the first, cluster of the second). A pair shares at least one row,
    /// so some clusters may have no partner.
    pub pairs: Vec<(usize, usize)>,
}

impl Comparison {
    /// The optimal matching, and the misclassification error distance (Meilă). It costs
    /// O(k·c·log k) at worst for c filled cells, and much less where the clusterings are alike.
    pub fn matching(&self) -> Matching {
        let mut solver = Solver::new(&self.table);
        (0..self.table.row_sums.len()).for_each(|row| solver.assign(row));
        let is_matched = |cell: &&Cell| solver.column_of[cell.row] == cell.column;
        let cells = self.table.cells.iter();
        let missed =
            cells.clone().filter(|cell| !is_matched(cell)).fold(0.0, |sum, cell| sum + cell.weight);
        let pairs = cells.filter(is_matched).map(|cell| (cell.row, cell.column)).collect();
        Matching { distance: missed / self.table.total, pairs }
    }
}

const NONE: usize = usize::MAX;

/// After the real columns, each row has a column of its own, worth 0, that means "unmatched".
struct Solver<'a> {
    table: &'a CrossTable,
    row_starts: Vec<usize>,
    /// No cell is worth more than its row's profit plus its column's price; matched cells are worth
    /// just that.
    profits: Vec<f64>,
    prices: Vec<f64>,
    column_of: Vec<usize>,
    row_of: Vec<usize>,
    /// For each column, the shortest path to it in the current search, and the row before it.
    reached: Vec<(f64, usize)>,
}

impl<'a> Solver<'a> {
    fn new(table: &'a CrossTable) -> Self {
        let n_rows = table.row_sums.len();
        let n_columns = table.column_sums.len() + n_rows;
        Self {
            table,
            row_starts: (0..=n_rows)
                .map(|row| table.cells.partition_point(|cell| cell.row < row))
                .collect(),
            profits: vec![0.0; n_rows],
            prices: vec![0.0; n_columns],
            column_of: vec![NONE; n_rows],
            row_of: vec![NONE; n_columns],
            reached: vec![(f64::INFINITY, NONE); n_columns],
        }
    }

    fn edges(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let cells = &self.table.cells[self.row_starts[row]..self.row_starts[row + 1]];
        let unmatched = (self.table.column_sums.len() + row, 0.0);
        cells.iter().map(|cell| (cell.column, cell.weight)).chain([unmatched])
    }

    /// Adds one row to the matching, by Dijkstra's search for the nearest free column.
    fn assign(&mut self, start: usize) {
        self.profits[start] = self
            .edges(start)
            .map(|(column, worth)| worth - self.prices[column])
            .fold(0.0, f64::max);
        let (mut queue, mut touched, mut settled) = (BinaryHeap::new(), Vec::new(), Vec::new());
        let (mut row, mut length, mut nearest_free) = (start, 0.0, f64::INFINITY);
        let mut column = loop {
            for (column, worth) in self.edges(row) {
                let through = length + (self.profits[row] + self.prices[column] - worth).max(0.0);
                if through < self.reached[column].0.min(nearest_free) {
                    self.reached[column] = (through, row);
                    touched.push(column);
                    let is_taken = self.row_of[column] != NONE;
                    nearest_free = if is_taken { nearest_free } else { through };
                    queue.push(Reverse((through.to_bits(), is_taken, column)));
                }
            }
            let mut nearest_first = std::iter::from_fn(|| queue.pop()).map(|entry| entry.0);
            let (bits, is_taken, column) = nearest_first
                .find(|&(bits, _, column)| bits == self.reached[column].0.to_bits())
                .expect("the first row's own column is free");
            length = f64::from_bits(bits);
            if !is_taken {
                break column;
            }
            settled.push(column);
            row = self.row_of[column];
        };
        self.profits[start] -= length;
        for column in settled {
            let slack = length - self.reached[column].0;
            self.prices[column] += slack;
            self.profits[self.row_of[column]] -= slack;
        }
        while column != NONE {
            let row = self.reached[column].1;
            self.row_of[column] = row;
            column = std::mem::replace(&mut self.column_of[row], column);
        }
        touched.into_iter().for_each(|column| self.reached[column].0 = f64::INFINITY);
    }
}
