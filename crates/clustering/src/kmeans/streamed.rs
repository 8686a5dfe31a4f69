//! k-means of a stream (feature `stream`): Lloyd's iterations, each a pass, from the fit of a coreset.
//!
//! The coreset draws rows in proportion to their weight and to their squared distance from a uniform
//! sample's centers (Bachem, Lucic and Krause, 2017), so that a small, far cluster is not missed.

use serde::{Deserialize, Serialize};
use statlearn_compute::{ByRows, arg_max};
use statlearn_core::stream::{
    Chunk, FitStream, Merge, Pass, Registry, Sample, Stage, Stream, Thinning, hash_of_row,
};
use statlearn_core::{Assignments, Error, ErrorKind, Names, OwnedFeatures, Result, merge_fields};

use super::centers::Centers;
use super::cluster_sums::ClusterSums;
use super::fast::sum_rows;
use super::lloyd::{Assigned, Observations, lloyd};
use super::points::Points;
use super::{KMeans, KMeansModel};

pub(crate) fn register(registry: &mut Registry) {
    registry.pass::<Assign>().pass::<Coreset>().stage::<KMeansModel>();
}

/// The pass that gives each row to its nearest center.
#[derive(Serialize, Deserialize)]
struct Assign {
    nearest: KMeansModel,
    /// Empty clusters whose centers have since moved to a row, which they get with its copies.
    relocated: Vec<(usize, Vec<f64>)>,
    seeks_farthest: bool,
}

#[derive(Serialize, Deserialize)]
struct AssignSums {
    weights: Vec<f64>,
    deviations: Vec<Vec<f64>>,
    inertia: f64,
    signature: Signature,
    farthest: Option<Farthest>,
}

/// A hash of every row's cluster. Different assignments almost never share it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Signature(u64);

/// The first row of those that are farthest from their centers.
#[derive(Serialize, Deserialize)]
struct Farthest {
    squared_distance: f64,
    row: Vec<f64>,
}

merge_fields!(AssignSums { weights, deviations, inertia, signature, farthest });

impl Merge for Signature {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0 = self.0.wrapping_add(later.0);
        Ok(())
    }
}

impl Merge for Farthest {
    fn merge(&mut self, later: Self) -> Result<()> {
        if later.squared_distance > self.squared_distance {
            *self = later;
        }
        Ok(())
    }
}

impl Pass for Assign {
    type Sums = AssignSums;

    fn sum(&self, chunk: &Chunk) -> Result<AssignSums> {
        let by_rows = ByRows::new(chunk.x.view())?;
        let points = Points::new(by_rows.view(), chunk.weights.as_deref())?;
        let mut labels = self.nearest.nearest(&points)?;
        let mut centers = self.nearest.centers.clone();
        let mut distances = vec![0.0; points.n_rows()];
        for (cluster, row) in &self.relocated {
            centers.get_mut(*cluster).copy_from_slice(row);
            points.squared_distances(&centers, |_| *cluster, &mut distances);
            let copies = labels.iter_mut().zip(&distances).filter(|pair| *pair.1 == 0.0);
            copies.for_each(|(label, _)| *label = *cluster as u32);
        }
        let farthest = self.seeks_farthest.then(|| {
            points.squared_distances(&centers, |row| labels[row] as usize, &mut distances);
            let counted = |row: usize| if points.weight(row) > 0.0 { distances[row] } else { 0.0 };
            let farthest = arg_max((0..points.n_rows()).map(counted));
            let mut row = vec![0.0; points.n_features()];
            points.copy_row(farthest, &mut row);
            Farthest { squared_distance: counted(farthest), row }
        });

        let mut sums = sum_rows(&points, &centers, &labels);
        if !sums.inertia.is_finite() {
            return Err(points.x.non_finite_error());
        }
        let counted = (0..labels.len()).filter(|&row| points.weight(row) > 0.0);
        let hashes = counted.map(|row| hash_of_row(labels[row].into(), chunk.number_of(row)));
        Ok(AssignSums {
            deviations: (0..centers.k())
                .map(|cluster| sums.deviations_mut(cluster).to_vec())
                .collect(),
            weights: sums.weights,
            inertia: sums.inertia,
            signature: Signature(hashes.fold(0, u64::wrapping_add)),
            farthest,
        })
    }
}

impl AssignSums {
    fn about(self, centers: &Centers) -> ClusterSums {
        let mut sums = ClusterSums::zeros(centers);
        for (cluster, deviations) in self.deviations.iter().enumerate() {
            sums.deviations_mut(cluster).copy_from_slice(deviations);
        }
        sums.weights = self.weights;
        sums.inertia = self.inertia;
        sums
    }
}

/// Rows of which nothing but a signature is remembered from one pass to the next.
struct Streamed<'a> {
    stream: &'a Stream<'a>,
    signature: Option<Signature>,
}

impl Observations for Streamed<'_> {
    fn assign(&mut self, centers: &Centers, _previous: Option<ClusterSums>) -> Result<Assigned> {
        let nearest = KMeansModel::from_centers(centers.as_mat())?;
        let sums =
            self.stream.run(Assign { nearest, relocated: Vec::new(), seeks_farthest: false })?;
        let has_changed = self.signature.replace(sums.signature) != Some(sums.signature);
        Ok(Assigned { sums: sums.about(centers), has_changed })
    }

    fn relocate(&mut self, centers: &mut Centers, empty: &[usize]) -> Result<ClusterSums> {
        let nearest = KMeansModel::from_centers(centers.as_mat())?;
        let mut relocated = Vec::new();
        for &cluster in empty {
            let pass = Assign {
                nearest: nearest.clone(),
                relocated: relocated.clone(),
                seeks_farthest: true,
            };
            let farthest = self.stream.run(pass)?.farthest.filter(|row| row.squared_distance > 0.0);
            let Some(Farthest { row, .. }) = farthest else {
                let message = format!("fewer than {} rows are distinct; lower k", centers.k());
                return Err(Error::new(ErrorKind::Degenerate, message));
            };
            centers.get_mut(cluster).copy_from_slice(&row);
            relocated.push((cluster, row));
        }
        let sums = self.stream.run(Assign { nearest, relocated, seeks_farthest: false })?;
        self.signature = Some(sums.signature);
        Ok(sums.about(centers))
    }
}

/// The pass that draws a row with the chance `base`·(1 + its squared distance over the `mean` one)/2.
#[derive(Serialize, Deserialize)]
struct Coreset {
    rough: KMeansModel,
    base: f64,
    mean: f64,
    seed: u64,
}

impl Pass for Coreset {
    type Sums = Sample;

    fn sum(&self, chunk: &Chunk) -> Result<Sample> {
        let squares = self.rough.squared_distances(&chunk.x)?;
        Sample::draw(chunk, self.seed, |row| self.base * (1.0 + squares[row] / self.mean) / 2.0)
    }
}

impl KMeans {
    /// The centers of a fit in memory: of all the rows if they are few, and otherwise of a coreset.
    fn scalable_start(&self, stream: &Stream<'_>) -> Result<Centers> {
        let thinning = Thinning::of(stream, self.seed)?;
        let sample = stream.run(thinning)?;
        let uniform = sample.data().without_y();
        if thinning.chance == 1.0 {
            return Ok(self.fit_with(uniform)?.centers);
        }
        // A sample may have fewer distinct rows than there are clusters, but it has one.
        let rough = self
            .clone()
            .restarts(1)
            .fit_with(uniform)
            .or_else(|_| self.with_k(1).fit_with(uniform))?;
        let mean = (rough.inertia() / uniform.total_weight()).max(f64::MIN_POSITIVE);
        let rough = KMeansModel::from_centers(rough.centers())?;
        drop(sample);
        let coreset =
            stream.run(Coreset { rough, base: thinning.chance, mean, seed: !self.seed })?;
        Ok(self.fit_with(coreset.data().without_y())?.centers)
    }
}

/// The model has no [`assignments`](KMeansModel::assignments): predict them.
impl FitStream for KMeans {
    type Model = KMeansModel;

    fn fit_stream(&self, stream: &Stream<'_>) -> Result<KMeansModel> {
        self.check_settings()?;
        stream.check_unsupervised("KMeans")?;
        if self.trim > 0.0 {
            return Err(Error::setting(
                "trim",
                self.trim,
                "0 for a stream, since trimming ranks all rows at once",
            ));
        }
        let names = &stream.outline().names;
        let centers = match self.given_centers(stream.n_columns(), names)? {
            Some(centers) => centers,
            None => self.scalable_start(stream)?,
        };
        let mut rows = Streamed { stream, signature: None };
        let solution = lloyd(&mut rows, centers, self.geometry, self.stopping(), stream.monitor())?;
        solution.centers.check_resolved()?;
        KMeansModel::new(solution, Assignments::from_codes(Vec::new(), self.k)?, None).named(names)
    }
}

/// Each row's cluster as one column, where a trimmed row has none.
pub(crate) fn as_column(clusters: &Assignments) -> Result<OwnedFeatures> {
    let number = |row: usize| clusters.get(row).map_or(f64::NAN, |cluster| cluster as f64);
    OwnedFeatures::row_major((0..clusters.len()).map(number).collect(), 1)
}

/// The cluster.
impl Stage for KMeansModel {
    fn apply(&self, chunk: Chunk) -> Result<Chunk> {
        Ok(Chunk { x: as_column(&self.predict(&chunk.x)?)?, ..chunk })
    }

    fn names_after(&self, _before: &Names) -> Names {
        Names::new(["cluster"])
    }
}
