//! Two clusterings of the same rows.

use std::fmt;

use statlearn_core::faer::Mat;
use statlearn_core::{Assignments, Result, brief_debug, try_mat};

use super::labeled::{Clustering, label_of};
use crate::count_display::write_named_counts;
use crate::cross_table::CrossTable;
use crate::undefined::{ratio, undefined};
use crate::weighted::{Weighted, unweighted};

/// The adjusted Rand index takes the fourth power of the total weight, which must not overflow.
const MAX_TOTAL_WEIGHT: f64 = 1e60;

unweighted! {
    /// Crosses two clusterings, each an [`Assignments`] or plain labels. Every score is a method of
    /// the result. A row that is trimmed in either is left out.
    fn compare_clusterings[](
        first: impl Clustering, second: impl Clustering
    ) -> Comparison;
}

impl Weighted<'_> {
    /// The weighted form of [`compare_clusterings`].
    pub fn compare_clusterings(
        self,
        first: impl Clustering,
        second: impl Clustering,
    ) -> Result<Comparison> {
        let (first, first_labels) = first.labeled()?;
        let (second, second_labels) = second.labeled()?;
        Comparison::new(&first, &second, [first_labels, second_labels], self)
    }
}

/// The confusion matrix of two clusterings, the first in rows. It prints as a table, by their labels.
///
/// It is stored sparsely, so it and its scores take time and memory linear in n, even with
/// thousands of clusters. Two clusterings that differ only in their names get the best value of
/// every score, even where its formula gives 0/0.
///
/// ```
/// let both = statlearn_evaluation::compare_clusterings(&[0, 0, 1, 1], &["b", "b", "a", "c"])?;
/// assert_eq!(both.matching().distance, 0.25);
/// assert_eq!(both.jaccard()?, 0.5);
/// assert!((both.adjusted_rand()? - 4.0 / 7.0).abs() < 1e-15);
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Comparison {
    pub(super) table: CrossTable,
    labels: [Vec<String>; 2],
}

brief_debug!(Comparison { table });

/// The numbers of unordered pairs of rows that share a cluster. They are exact up to 10⁸ rows.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct PairCounts {
    /// Together in both clusterings.
    pub both: f64,
    /// Together in the first only.
    pub first_only: f64,
    /// Together in the second only.
    pub second_only: f64,
    /// Apart in both.
    pub neither: f64,
}

impl Comparison {
    fn new(
        first: &Assignments,
        second: &Assignments,
        labels: [Vec<String>; 2],
        weights: Weighted<'_>,
    ) -> Result<Self> {
        weights.check(first.len(), "the second clustering", second.len())?;
        let shape = (first.n_clusters(), second.n_clusters());
        let table = CrossTable::new(first.codes(), second.codes(), shape, weights)?;
        if table.cells.is_empty() {
            return Err(undefined("the comparison", "no row has a cluster in both clusterings"));
        }
        Ok(Self { table, labels })
    }

    /// The rows in cluster `first` of the first clustering and `second` of the second.
    pub fn count(&self, first: usize, second: usize) -> f64 {
        self.table.get(first, second)
    }

    /// All counts, as a dense matrix.
    pub fn confusion_matrix(&self) -> Result<Mat<f64>> {
        self.table.to_mat()
    }

    /// Whether the two are the same, apart from the clusters' names.
    pub fn is_identical(&self) -> bool {
        let n_filled = |sums: &[f64]| sums.iter().filter(|&&sum| sum > 0.0).count();
        let CrossTable { cells, row_sums, column_sums, .. } = &self.table;
        cells.len() == n_filled(row_sums) && cells.len() == n_filled(column_sums)
    }

    /// The four pair counts. Weights count rows, so each filled cell must weigh at least 1.
    pub fn pair_counts(&self) -> Result<PairCounts> {
        let CrossTable { cells, row_sums, column_sums, total } = &self.table;
        if *total > MAX_TOTAL_WEIGHT || cells.iter().any(|cell| cell.weight < 1.0) {
            let because = "weights count rows, so each cell's must sum to between 1 and 10⁶⁰";
            return Err(undefined("the number of pairs", because));
        }
        let mut pairs = PairCounts::default();
        for cell in cells {
            // Each of the cell's rows pairs with every other row, which counts each pair twice.
            let half = cell.weight / 2.0;
            let in_row = row_sums[cell.row];
            let in_column = column_sums[cell.column];
            pairs.both += half * (cell.weight - 1.0);
            pairs.first_only += half * (in_row - cell.weight);
            pairs.second_only += half * (in_column - cell.weight);
            pairs.neither += half * ((total - in_row) - (in_column - cell.weight)).max(0.0);
        }
        Ok(pairs)
    }

    fn of_pairs(&self, score: impl Fn(PairCounts) -> Result<f64>) -> Result<f64> {
        if self.is_identical() { Ok(1.0) } else { score(self.pair_counts()?) }
    }

    /// Of the pairs that are together in either clustering, the share that are so in both.
    pub fn jaccard(&self) -> Result<f64> {
        self.of_pairs(|pairs| Ok(pairs.both / (pairs.both + pairs.first_only + pairs.second_only)))
    }

    /// The share of pairs on which the clusterings agree.
    pub fn rand(&self) -> Result<f64> {
        self.of_pairs(|PairCounts { both, first_only, second_only, neither }| {
            Ok((both + neither) / (both + neither + first_only + second_only))
        })
    }

    /// The Rand index adjusted for chance (Hubert and Arabie): 0 on average for random clusterings.
    pub fn adjusted_rand(&self) -> Result<f64> {
        self.of_pairs(|PairCounts { both, first_only, second_only, neither }| {
            // The two products nearly cancel at chance level, so the rounding of one is put back.
            let crossed = first_only * second_only;
            let excess =
                both.mul_add(neither, -crossed) - first_only.mul_add(second_only, -crossed);
            let greatest_excess = (both + first_only) * (first_only + neither)
                + (both + second_only) * (second_only + neither);
            Ok(2.0 * excess / greatest_excess)
        })
    }

    /// The geometric mean of the precision and the recall of pairs. It is undefined if just one of
    /// the clusterings puts every row on its own.
    pub fn fowlkes_mallows(&self) -> Result<f64> {
        self.of_pairs(|PairCounts { both, first_only, second_only, .. }| {
            let scale = ((both + first_only) * (both + second_only)).sqrt();
            ratio("the Fowlkes-Mallows index", both, scale, "one clustering has no pairs")
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = (self.table.row_sums.len(), self.table.column_sums.len());
        let count = |row, column| self.count(row, column);
        let [of_row, of_column] =
            self.labels.each_ref().map(|labels| |cluster| label_of(labels, cluster));
        write_named_counts(f, "first \\ second", shape, [&of_row, &of_column], count)
    }
}

/// The n × k matrix X with a 1 where a row is in a cluster. X₁ᵀX₂ is the confusion matrix of two
/// clusterings. A trimmed row is all 0.
pub fn indicator_matrix(clusters: impl Into<Assignments>) -> Result<Mat<f64>> {
    let clusters = clusters.into();
    let mut matrix = try_mat("the indicator matrix", clusters.len(), clusters.n_clusters())?;
    for (row, cluster) in clusters.iter().enumerate() {
        if let Some(cluster) = cluster {
            matrix[(row, cluster)] = 1.0;
        }
    }
    Ok(matrix)
}

/// The n × n matrix XXᵀ with a 1 where two rows share a cluster. A trimmed row is all 0.
pub fn co_membership_matrix(clusters: impl Into<Assignments>) -> Result<Mat<f64>> {
    let clusters = clusters.into();
    let mut matrix = try_mat("the co-membership matrix", clusters.len(), clusters.len())?;
    for (column, &code) in clusters.codes().iter().enumerate() {
        for (entry, &other) in matrix.col_as_slice_mut(column).iter_mut().zip(clusters.codes()) {
            *entry = f64::from(code == other && code != Assignments::TRIMMED);
        }
    }
    Ok(matrix)
}
