//! The meat of a sandwich, from sums that merge.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use statlearn_compute::product;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::stream::{Groups, matrix};
use statlearn_core::{Result, merge_fields};

use crate::inference::assumptions::StandardErrors;
use crate::inference::covariance::Covariance;
use crate::inference::sandwich::{Sandwich, Scores};

/// Each cluster's summed score, by its labels. A cluster's rows may be in any chunks.
type ClusterScores = BTreeMap<Vec<String>, Vec<f64>>;

#[derive(Serialize, Deserialize)]
pub(super) struct Meats {
    /// Without clusters, Σ s·sᵀ over the rows, whitened.
    #[serde(with = "matrix")]
    of_rows: Mat<f64>,
    /// For each factor and, if there are two, for their intersections.
    of_clusters: Vec<ClusterScores>,
}

merge_fields!(Meats { of_rows, of_clusters });

impl Meats {
    pub(super) fn of(scores: &Scores<'_>, factors: &[Groups]) -> Result<Self> {
        let of_rows = if factors.is_empty() { scores.meat_of_runs(0)? } else { Mat::new() };
        let intersections = (factors.len() > 1).then_some(factors);
        let clusterings = factors.chunks(1).chain(intersections);
        Ok(Self {
            of_rows,
            of_clusters: clusterings.map(|factors| cluster_scores(scores, factors)).collect(),
        })
    }

    /// The covariance, where `root` whitens a score, and the factors have these names.
    pub(super) fn covariance(
        self,
        sandwich: Sandwich,
        root: MatRef<'_, f64>,
        names: &[String],
    ) -> Result<Covariance> {
        if names.is_empty() {
            return Ok(sandwich.unclustered(self.of_rows));
        }
        sandwich.clustered(names, |clustering| {
            let scores = Vec::from_iter(self.of_clusters[clustering].values().flatten().copied());
            let n_clusters = self.of_clusters[clustering].len();
            let scores = MatRef::from_column_major_slice(&scores, root.nrows(), n_clusters);
            let whitened = product(root.transpose(), scores);
            Ok((product(whitened.as_ref(), whitened.transpose()), n_clusters))
        })
    }
}

pub(super) fn is_robust(errors: StandardErrors) -> bool {
    errors != StandardErrors::Classical
}

fn cluster_scores(scores: &Scores<'_>, factors: &[Groups]) -> ClusterScores {
    let mut by_codes: HashMap<[u32; 2], Vec<f64>> = HashMap::new();
    let mut line = scores.line();
    for (row, &copies) in scores.copies.iter().enumerate().filter(|pair| *pair.1 > 0.0) {
        let codes = [0, factors.len() - 1].map(|factor| factors[factor].codes[row]);
        let sum = by_codes.entry(codes).or_insert_with(|| vec![0.0; scores.root.nrows()]);
        scores.add_score(row, copies, &mut line, sum);
    }
    let labels = |codes: [u32; 2]| {
        factors
            .iter()
            .zip(codes)
            .map(|(factor, code)| factor.labels[code as usize].clone())
            .collect()
    };
    by_codes.into_iter().map(|(codes, sum)| (labels(codes), sum)).collect()
}
