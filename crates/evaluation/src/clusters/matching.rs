//! The best one-to-one matching of two clusterings' clusters.
//!
//! This is the assignment problem, by the Hungarian method with shortest augmenting paths. It reads the filled
//! cells alone: a dense solver would need k² memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use statlearn_core::brief_debug;

use super::comparison::Comparison;
use crate::cross_table::CrossTable;

/// The matching of clusters on which the most rows agree.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Matching {
    /// The misclassification error distance: the share of rows on which they still disagree.
    pub distance: f64,
    /// Each matched (cluster of the first, cluster of the second). A pair shares at least one row,
    /// so some clusters may have no partner.
    pub pairs: Vec<(usize, usize)>,
}

brief_debug!(Matching { distance, pairs });

impl Comparison {
    /// The optimal matching, and the misclassification error distance (Meilă). It costs
    /// O(k·c·log k) at worst for c filled cells, and much less where the clusterings are alike.
    pub fn matching(&self) -> Matching {
        let mut assignment = Assignment::new(&self.table);
        for row in 0..self.table.row_sums.len() {
            assignment.add_row(row);
        }
        let mut pairs = Vec::new();
        let mut unmatched_weight = 0.0;
        for cell in &self.table.cells {
            if assignment.column_of[cell.row] == Some(cell.column) {
                pairs.push((cell.row, cell.column));
            } else {
                unmatched_weight += cell.weight;
            }
        }
        Matching { distance: unmatched_weight / self.table.total, pairs }
    }
}

/// After the real columns, each row has a column of its own, of weight 0, that means "unmatched".
struct Assignment<'a> {
    table: &'a CrossTable,
    /// Where each row's cells start.
    row_starts: Vec<usize>,
    /// The dual variables u and v. Each cell's slack uᵢ + vⱼ − weight is at least 0, and is 0 if it is matched.
    row_duals: Vec<f64>,
    column_duals: Vec<f64>,
    column_of: Vec<Option<usize>>,
    row_of: Vec<Option<usize>>,
    /// For each column, the least total slack of a path to it in the current search, and that path's last row.
    distances: Vec<f64>,
    previous_rows: Vec<usize>,
}

/// What Dijkstra's search found.
struct ShortestPath {
    free_column: usize,
    /// The matched columns that are no farther away, each with its row.
    scanned: Vec<(usize, usize)>,
    /// Every column that was given a distance.
    labelled: Vec<usize>,
}

impl<'a> Assignment<'a> {
    fn new(table: &'a CrossTable) -> Self {
        let n_rows = table.row_sums.len();
        let n_columns = table.column_sums.len() + n_rows;
        let row_start = |row: usize| table.cells.partition_point(|cell| cell.row < row);
        Self {
            table,
            row_starts: (0..=n_rows).map(row_start).collect(),
            row_duals: vec![0.0; n_rows],
            column_duals: vec![0.0; n_columns],
            column_of: vec![None; n_rows],
            row_of: vec![None; n_columns],
            distances: vec![f64::INFINITY; n_columns],
            previous_rows: vec![0; n_columns],
        }
    }

    /// Each (column, weight) that a row can be matched with.
    fn edges(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let cells = &self.table.cells[self.row_starts[row]..self.row_starts[row + 1]];
        let unmatched = (self.table.column_sums.len() + row, 0.0);
        cells.iter().map(|cell| (cell.column, cell.weight)).chain([unmatched])
    }

    /// Extends an optimal matching by one row.
    fn add_row(&mut self, start: usize) {
        let gains = self.edges(start).map(|(column, weight)| weight - self.column_duals[column]);
        self.row_duals[start] = gains.fold(0.0, f64::max);
        let path = self.shortest_path(start);

        // Move the duals so that the path has no slack.
        let length = self.distances[path.free_column];
        self.row_duals[start] -= length;
        for (column, row) in path.scanned {
            let change = length - self.distances[column];
            self.column_duals[column] += change;
            self.row_duals[row] -= change;
        }
        // Augment: from the end back, each row takes the next column and frees its own.
        let mut free_column = Some(path.free_column);
        while let Some(column) = free_column {
            let row = self.previous_rows[column];
            self.row_of[column] = Some(row);
            free_column = self.column_of[row].replace(column);
        }
        for column in path.labelled {
            self.distances[column] = f64::INFINITY;
        }
    }

    /// Dijkstra's search for the nearest free column, along paths that alternate with the matching.
    fn shortest_path(&mut self, start: usize) -> ShortestPath {
        // Non-negative floats have the order of their bits. Of equally near columns, a free one comes first.
        let mut queue = BinaryHeap::new();
        let mut labelled = Vec::new();
        let mut scanned = Vec::new();
        let mut nearest_free = f64::INFINITY;
        let mut row = start;
        let mut row_distance = 0.0;
        loop {
            for (column, weight) in self.edges(row) {
                let slack = self.row_duals[row] + self.column_duals[column] - weight;
                let distance = row_distance + slack.max(0.0);
                if distance < self.distances[column].min(nearest_free) {
                    self.distances[column] = distance;
                    self.previous_rows[column] = row;
                    labelled.push(column);
                    let is_matched = self.row_of[column].is_some();
                    if !is_matched {
                        nearest_free = distance;
                    }
                    queue.push(Reverse((distance.to_bits(), is_matched, column)));
                }
            }
            let column = loop {
                let Reverse((bits, _, column)) =
                    queue.pop().expect("the start's own column is free");
                let is_current = bits == self.distances[column].to_bits();
                if is_current {
                    break column;
                }
            };
            let Some(matched_row) = self.row_of[column] else {
                return ShortestPath { free_column: column, scanned, labelled };
            };
            scanned.push((column, matched_row));
            row = matched_row;
            row_distance = self.distances[column];
        }
    }
}
