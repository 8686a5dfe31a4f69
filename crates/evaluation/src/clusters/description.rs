//! What sets each cluster apart.

use std::fmt;

use statlearn_compute::ByRows;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Accepts, Data, Features, Names, Result, brief_debug, try_mat};
use statlearn_linalg_utils::ColumnSummary;

use super::labeled::{Clustering, label_of};
use crate::undefined::undefined;
use crate::weighted::{Weighted, unweighted};

/// The columns that are printed for each cluster, and the most clusters.
const COLUMNS_SHOWN: usize = 4;
const CLUSTERS_SHOWN: usize = 40;

unweighted! {
    /// Each cluster's size, and the columns that set it apart, by name. It prints as a table.
    ///
    /// A column's *difference* is its mean in the cluster less its mean in the other rows, in standard
    /// deviations of the whole column. Trimmed rows are counted, and otherwise left out. `x` may be
    /// sparse, and need not be the columns that were clustered. It takes O(n·p) time and O(k·p) memory.
    ///
    /// ```
    /// use statlearn_evaluation::{Features, Names, describe_clusters};
    ///
    /// let names = Names::new(["age", "dose"]);
    /// let x = Features::from(&[[20.0, 1.0], [20.0, 3.0], [60.0, 1.0], [60.0, 3.0]]).names(&names);
    /// let description = describe_clusters(x, &["young", "young", "old", "old"])?;
    /// let age = &description.distinctions(0)[0];
    /// assert_eq!((age.name.as_str(), age.mean, age.difference), ("age", 60.0, 2.0));
    /// println!("{description}");
    /// # Ok::<(), statlearn_evaluation::Error>(())
    /// ```
    fn describe_clusters['x](x: impl Into<Features<'x>>, clusters: impl Clustering) -> ClusterDescription;
}

impl Weighted<'_> {
    /// The weighted form of [`describe_clusters`].
    pub fn describe_clusters<'x>(
        self,
        x: impl Into<Features<'x>>,
        clusters: impl Clustering,
    ) -> Result<ClusterDescription> {
        let x = x.into().columns_only();
        let (assignments, labels) = clusters.labeled()?;
        Accepts::any_layout("describe_clusters").unsupervised(&Data::unlabeled(x))?;
        self.check(x.n_rows(), "clusters", assignments.len())?;
        x.check_finite()?;
        let by_rows = ByRows::new(x)?;
        let k = assignments.n_clusters();
        let mut means = try_mat("the clusters' means", k, x.n_columns())?;
        let mut sizes = vec![0.0; k];
        let mut members = vec![Vec::new(); k];
        let mut kept = vec![0.0; x.n_rows()];
        let mut trimmed = 0.0;
        for (row, cluster) in assignments.iter().enumerate() {
            match cluster {
                Some(cluster) => {
                    members[cluster].push(row);
                    sizes[cluster] += self.of(row);
                    kept[row] = self.of(row);
                }
                None => trimmed += self.of(row),
            }
        }
        if sizes.iter().all(|&size| size == 0.0) {
            return Err(undefined("the description", "no row has a cluster"));
        }
        for cluster in (0..k).filter(|&cluster| sizes[cluster] > 0.0) {
            let weights: Vec<f64> = members[cluster].iter().map(|&row| kept[row]).collect();
            let own = ColumnSummary::new(
                by_rows.view().select(&members[cluster])?.view(),
                Some(&weights),
            )?;
            means.row_mut(cluster).iter_mut().zip(own.means).for_each(|(to, mean)| *to = mean);
        }
        let whole = ColumnSummary::new(by_rows.view(), Some(&kept))?;
        let names = x.column_names().clone();
        Ok(ClusterDescription {
            sizes,
            trimmed,
            means,
            deviations: whole.deviations,
            names,
            labels,
        })
    }
}

/// How one column sets a cluster apart.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Distinction {
    /// The column's number.
    pub column: usize,
    /// Its name.
    pub name: String,
    /// Its mean in the cluster.
    pub mean: f64,
    /// Its mean in the other clusters.
    pub mean_elsewhere: f64,
    /// The first mean less the second, in standard deviations of the column.
    pub difference: f64,
}

/// The result of [`describe_clusters`].
#[derive(Clone, PartialEq)]
pub struct ClusterDescription {
    sizes: Vec<f64>,
    trimmed: f64,
    means: Mat<f64>,
    deviations: Vec<f64>,
    names: Names,
    labels: Vec<String>,
}

brief_debug!(ClusterDescription { sizes, trimmed, means });

impl ClusterDescription {
    /// The rows, or their weight, in each cluster.
    pub fn sizes(&self) -> &[f64] {
        &self.sizes
    }

    /// The columns' means, with a row for each cluster. That of an empty cluster is 0.
    pub fn means(&self) -> MatRef<'_, f64> {
        self.means.as_ref()
    }

    /// Every column that varies, the one of the greatest absolute difference first. There are none for a
    /// cluster that has no rows, or all of them.
    pub fn distinctions(&self, cluster: usize) -> Vec<Distinction> {
        let others = (0..self.sizes.len()).filter(|&other| other != cluster);
        let size_elsewhere: f64 = others.clone().map(|other| self.sizes[other]).sum();
        if self.sizes.get(cluster).is_none_or(|&size| size == 0.0) || size_elsewhere == 0.0 {
            return Vec::new();
        }
        let distinction = |column: usize| {
            let mean = self.means[(cluster, column)];
            let part =
                |other: usize| self.sizes[other] / size_elsewhere * self.means[(other, column)];
            let mean_elsewhere: f64 = others.clone().map(part).sum();
            let difference = (mean - mean_elsewhere) / self.deviations[column];
            Distinction {
                column,
                name: self.names.label(column).into_owned(),
                mean,
                mean_elsewhere,
                difference,
            }
        };
        let varying = (0..self.deviations.len()).filter(|&column| self.deviations[column] > 0.0);
        let mut all: Vec<Distinction> = varying.map(distinction).collect();
        all.sort_by(|a, b| b.difference.abs().total_cmp(&a.difference.abs()));
        all
    }
}

/// With four significant digits, or whole.
fn rounded(value: f64) -> String {
    match value.abs() {
        size if size.fract() == 0.0 && size < 1e9 => format!("{value}"),
        size if (1e-3..1e9).contains(&size) => {
            format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.3e}"),
    }
}

impl fmt::Display for ClusterDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![
            ["cluster", "size", "column", "mean", "elsewhere", "difference"].map(String::from),
        ];
        let heading = |label: String, size: f64| {
            let mut line = <[String; 6]>::default();
            line[0] = label;
            line[1] = rounded(size);
            line
        };
        for (cluster, &size) in self.sizes.iter().enumerate().take(CLUSTERS_SHOWN) {
            let first = lines.len();
            lines.push(heading(label_of(&self.labels, cluster), size));
            for (place, it) in
                self.distinctions(cluster).into_iter().take(COLUMNS_SHOWN).enumerate()
            {
                lines.resize_with(first + place + 1, Default::default);
                let cells = [
                    it.name,
                    rounded(it.mean),
                    rounded(it.mean_elsewhere),
                    format!("{:+.2} sd", it.difference),
                ];
                lines[first + place][2..].clone_from_slice(&cells);
            }
        }
        if self.trimmed > 0.0 {
            lines.push(heading("none".to_owned(), self.trimmed));
        }
        let width = |column: usize| {
            lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
        };
        let [w0, w1, w2, w3, w4, w5] = std::array::from_fn(width);
        for [label, size, name, mean, elsewhere, difference] in &lines {
            let line = format!(
                "{label:w0$}  {size:>w1$}  {name:w2$}  {mean:>w3$}  {elsewhere:>w4$}  {difference:>w5$}"
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        if self.sizes.len() > CLUSTERS_SHOWN {
            writeln!(f, "(the first {CLUSTERS_SHOWN} of {} clusters)", self.sizes.len())?;
        }
        Ok(())
    }
}
