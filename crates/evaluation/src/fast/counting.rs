//! Adds up the weight in each cell of a table: in a dense array if that is small, or else by sorting.
//!
//! The benchmark `metrics/1000000/f1` gains by the dense array.

/// A dense array is used up to this many cells for each entry, which keeps memory linear.
const MAX_CELLS_PER_ENTRY: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cell {
    pub row: usize,
    pub column: usize,
    pub weight: f64,
}

/// The cells of positive weight, sorted by row and then by column, from at most `n_entries`.
pub(crate) fn count_cells(
    entries: impl Iterator<Item = Cell>,
    n_entries: usize,
    n_rows: usize,
    n_columns: usize,
) -> Vec<Cell> {
    if n_rows.saturating_mul(n_columns) <= MAX_CELLS_PER_ENTRY * n_entries {
        count_densely(entries, n_rows, n_columns)
    } else {
        count_by_sorting(entries, n_rows)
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
        entries.sort_unstable_by_key(|&(column, _)| column);
        for run in entries.chunk_by(|(a, _), (b, _)| a == b) {
            let (column, _) = run[0];
            let weight = run.iter().map(|&(_, weight)| weight).sum();
            if weight > 0.0 {
                cells.push(Cell { row, column, weight });
            }
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_give_the_filled_cells_in_order() {
        let cell = |(row, column, weight)| Cell { row, column, weight };
        let entries = [(1, 2, 1.0), (0, 1, 0.0), (1, 0, 2.0), (1, 2, 0.5), (0, 2, 4.0)].map(cell);
        let expected = [(0, 2, 4.0), (1, 0, 2.0), (1, 2, 1.5)].map(cell);
        assert_eq!(count_densely(entries.into_iter(), 2, 3), expected);
        assert_eq!(count_by_sorting(entries.into_iter(), 2), expected);
    }
}
