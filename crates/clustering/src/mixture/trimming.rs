//! The rules by which an E-step trims the samples.

use statlearn_compute::parallel;

use super::e_step::SampleScores;
use crate::trimming::Trimmer;

/// With fewer samples, a cluster is trimmed before another thread could take it on.
const FEWEST_SAMPLES_FOR_THREADS: usize = 1 << 14;

/// Which samples a trimmed [`Mixture`](crate::Mixture) leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Trimming {
    /// Those of least share-weighted density: Σ πⱼp(x | Θⱼ) for soft EM, and the largest term of
    /// that sum for hard EM, as in tclust. It never lowers the objective.
    #[default]
    Weighted,
    /// Those whose best component alone gives them the least density, maxⱼ p(x | Θⱼ). This spares
    /// small clusters, but can cycle.
    BestComponent,
    /// The same share of each cluster: its members of least density. This can cycle too.
    WithinCluster,
}

impl Trimming {
    /// Writes what is `kept` of each sample's weight. Returns the highest misfit that stays in each of
    /// the `k` clusters.
    pub(super) fn apply(
        self,
        trimmer: Trimmer<'_>,
        k: usize,
        scores: &SampleScores<&[f64]>,
        kept: &mut [f64],
    ) -> Vec<f64> {
        match self {
            Self::Weighted | Self::BestComponent => vec![trimmer.apply(scores.misfit, kept); k],
            Self::WithinCluster => trim_each_cluster(trimmer, k, scores, kept),
        }
    }
}

/// The samples of one cluster, in order.
#[derive(Clone, Default)]
struct Cluster {
    misfits: Vec<f64>,
    weights: Vec<f64>,
}

fn trim_each_cluster(
    trimmer: Trimmer<'_>,
    k: usize,
    scores: &SampleScores<&[f64]>,
    kept: &mut [f64],
) -> Vec<f64> {
    let cluster_of = |sample: usize| scores.label[sample] as u32 as usize;
    let mut clusters = vec![Cluster::default(); k];
    for (sample, &misfit) in scores.misfit.iter().enumerate() {
        let cluster = &mut clusters[cluster_of(sample)];
        cluster.misfits.push(misfit);
        cluster.weights.extend(trimmer.weights.map(|weights| weights[sample]));
    }
    let trim = |cluster: Cluster| {
        let weights = trimmer.weights.is_some().then_some(&cluster.weights[..]);
        let mut kept = vec![0.0; cluster.misfits.len()];
        let cutoff = Trimmer::new(trimmer.share, weights).apply(&cluster.misfits, &mut kept);
        (cutoff, kept.into_iter())
    };
    let trimmed: Vec<_> = if kept.len() < FEWEST_SAMPLES_FOR_THREADS {
        clusters.into_iter().map(trim).collect()
    } else {
        parallel::map(clusters, trim)
    };
    let (cutoffs, mut kept_in_cluster): (Vec<_>, Vec<_>) = trimmed.into_iter().unzip();
    for (sample, to) in kept.iter_mut().enumerate() {
        *to = kept_in_cluster[cluster_of(sample)].next().unwrap_or_default();
    }
    cutoffs
}
