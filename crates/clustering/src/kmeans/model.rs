//! A fitted k-means model.

use std::sync::OnceLock;

use statlearn_compute::distance::{Panels, SquaredDifference, scan_panel};
use statlearn_compute::simd::{SCALAR, Simd};
use statlearn_compute::{ByRows, Frame, dispatch, parallel, try_huge_zeros};
use statlearn_core::faer::MatRef;
use statlearn_core::{Assignments, Features, Float, OwnedFeatures, Report, Result, impl_model};

use super::centers::Centers;
use super::expansion::Expansion;
use super::filter::Filter;
use super::nearest::{NONE, Shortcut};
use super::points::Points;
use super::{ACCEPTS, nearest};
use crate::kmeans::sketch::Sketch;

/// For fewer rows than this, packing a tile costs more than it saves.
const FEW_ROWS: usize = 12;

/// The centres that [`KMeans`](super::KMeans) found, or that were given.
///
/// ```
/// use statlearn_clustering::KMeansModel;
///
/// let model = KMeansModel::from_centers(&[[0.0, 0.0], [3.0, 4.0]])?;
/// assert_eq!(model.predict(&[[3.0, 3.0]])?.labels()?, [1]);
/// assert_eq!(model.transform(&[[0.0, 0.0]])?.get(0, 1), Some(5.0));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KMeansModel {
    centers: Centers,
    assignments: Assignments,
    inertia: f64,
    squared_cutoff: Option<f64>,
    report: Report,
    /// Made at the first large prediction, if `f32` can hold the centres.
    filter: OnceLock<Option<Box<(Filter, Frame)>>>,
    /// Made at the first transform.
    panels: OnceLock<Box<Result<Panels<f64>>>>,
}

impl KMeansModel {
    pub(super) fn new(
        centers: Centers,
        assignments: Assignments,
        inertia: f64,
        squared_cutoff: Option<f64>,
        report: Report,
    ) -> Self {
        let (filter, panels) = (OnceLock::new(), OnceLock::new());
        Self { centers, assignments, inertia, squared_cutoff, report, filter, panels }
    }

    /// A model with known centres, one in each row. It has seen no training rows.
    pub fn from_centers<'a>(centers: impl Into<Features<'a>>) -> Result<Self> {
        let centers = Centers::from_features(centers.into())?;
        centers.check_resolved()?;
        let none = Assignments::from_codes(Vec::new(), centers.k())?;
        Ok(Self::new(centers, none, 0.0, None, Report::new(0, true)))
    }

    /// The centres, one in each row.
    pub fn centers(&self) -> MatRef<'_, f64> {
        self.centers.as_mat()
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.centers.k()
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.centers.n_features()
    }

    /// The cluster of each training row, and which were trimmed.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The within-cluster sum of squares of the training rows that were not trimmed.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// With trimming, the largest distance of a kept row from its centre.
    pub fn cutoff(&self) -> Option<f64> {
        self.squared_cutoff.map(f64::sqrt)
    }

    /// How the best start ended.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The nearest centre of each row, the first of equals. Rows beyond the
    /// [`cutoff`](Self::cutoff) are marked as trimmed.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        let labels = self.with_points(x.into(), |points| self.label(points))?;
        Assignments::from_codes(labels, self.n_clusters())
    }

    /// The squared distance of each row from its nearest centre.
    pub fn squared_distances<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.with_points(x.into(), |points| self.measure(points, &self.nearest(points)?))
    }

    /// The distance of each row from each centre, with a column for each centre.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        let narrow = x.is_f32() && !x.is_sparse();
        self.with_points(x, |points| match narrow {
            true => self.all_distances::<f32>(points),
            false => self.all_distances::<f64>(points),
        })
    }

    fn with_points<R>(
        &self,
        x: Features<'_>,
        work: impl FnOnce(&Points<'_>) -> Result<R>,
    ) -> Result<R> {
        ACCEPTS.prediction(x, self.n_features())?;
        work(&Points::new(ByRows::new(x)?.view(), None)?)
    }

    fn label(&self, points: &Points<'_>) -> Result<Vec<u32>> {
        let mut labels = self.nearest(points)?;
        if let Some(cutoff) = self.squared_cutoff {
            let distances = self.measure(points, &labels)?;
            let beyond = labels.iter_mut().zip(distances).filter(|pair| pair.1 > cutoff);
            beyond.for_each(|(label, _)| *label = Assignments::TRIMMED);
        }
        Ok(labels)
    }

    pub(super) fn nearest(&self, points: &Points<'_>) -> Result<Vec<u32>> {
        let make_filter = || {
            let (mut filter, frame) = (Filter::default(), Sketch::frame_for(self.centers().into()));
            (filter.load(&self.centers, &frame) == Ok(true)).then(|| Box::new((filter, frame)))
        };
        let worthwhile = points.n_rows() >= FEW_ROWS && !points.x.is_sparse();
        let shortcut = match worthwhile.then(|| parallel::cached(&self.filter, make_filter)) {
            Some(Some(filter)) => Shortcut::Packed(&filter.0, &filter.1),
            _ => Shortcut::None,
        };
        if points.x.is_sparse() {
            points.x.check_finite()?;
        }
        let mut labels = vec![NONE; points.n_rows()];
        nearest::assign(points, &self.centers, shortcut, &mut labels)?;
        Ok(labels)
    }

    pub(super) fn measure(&self, points: &Points<'_>, labels: &[u32]) -> Result<Vec<f64>> {
        let mut distances = vec![0.0; labels.len()];
        points.distances(&self.centers, |row| labels[row] as usize, &mut distances);
        require_finite(points, &distances)?;
        Ok(distances)
    }

    fn all_distances<T: Float>(&self, points: &Points<'_>) -> Result<OwnedFeatures> {
        let (k, expansion) = (self.n_clusters(), Expansion::new(points, &self.centers));
        let make_panels = || Box::new(Panels::plain(self.centers().into()));
        let panels = (!points.x.is_sparse())
            .then(|| parallel::cached(&self.panels, make_panels).as_ref().as_ref());
        let panels = panels.transpose().map_err(Clone::clone)?;
        let mut distances = try_huge_zeros::<T>("the distances", points.n_rows(), k)?;
        let block = parallel::block_length(points.row_work(k)).max(48);
        let chunks = distances.chunks_mut(block * k).enumerate();
        let checks = parallel::map(chunks, |(index, chunk)| {
            let start = index * block;
            match panels {
                Some(panels) => {
                    dispatch!(|simd| self.fill_distances(simd, points, panels, start, chunk))
                }
                None => self.fill_sparse_distances(points, expansion, start, chunk),
            }
            require_finite(points, chunk)
        });
        checks.into_iter().collect::<Result<()>>()?;
        OwnedFeatures::row_major(distances, k)
    }

    fn fill_sparse_distances<T: Float>(
        &self,
        points: &Points<'_>,
        expansion: Option<Expansion<'_>>,
        start: usize,
        distances: &mut [T],
    ) {
        let (k, count) = (self.n_clusters(), distances.len() / self.n_clusters());
        if let Some(expansion) = expansion {
            return expansion.distances(start..start + count, |row, squares| {
                let line = distances[(row - start) * k..].iter_mut();
                line.zip(squares).for_each(|(to, square)| *to = T::from_f64(square.sqrt()));
            });
        }
        points.visit(
            count,
            |i| start + i,
            |i, row| {
                for (cluster, to) in distances[i * k..][..k].iter_mut().enumerate() {
                    *to = T::from_f64(self.centers.distance(SCALAR, row, cluster).sqrt());
                }
            },
        );
    }

    #[inline(always)]
    fn fill_distances<S: Simd, T: Float>(
        &self,
        simd: S,
        points: &Points<'_>,
        panels: &Panels<f64>,
        start: usize,
        distances: &mut [T],
    ) {
        let (k, p) = (self.n_clusters(), self.n_features());
        let mut rows = vec![0.0; distances.len() / k * p];
        Frame::identity(p).pack_rows(points.x, start..start + distances.len() / k, &mut rows, p);
        for panel in 0..panels.n_panels() {
            scan_panel(
                simd,
                SquaredDifference,
                panels.panel(panel),
                rows.len() / p,
                #[inline(always)]
                |i| &rows[i * p..],
                #[inline(always)]
                |i, lane, squares| {
                    let first = panel * Panels::<f64>::WIDTH + lane;
                    if first < k {
                        let (line, roots) = (&mut distances[i * k..][first..k], squares.sqrt());
                        for (to, &root) in line.iter_mut().zip(roots.lanes()) {
                            *to = T::from_f64(root);
                        }
                    }
                },
            );
        }
    }
}

fn require_finite<T: Float>(points: &Points<'_>, values: &[T]) -> Result<()> {
    Features::column(values).check_finite().map_err(|_| points.x.non_finite_error())
}

impl_model!(Predict<Assignments> for KMeansModel);
impl_model!(Transform for KMeansModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::{Assignments, Features, Report, Result, check};

    use super::KMeansModel;

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        n_features: usize,
        centers: Vec<f64>,
        assignments: Assignments,
        inertia: f64,
        squared_cutoff: Option<f64>,
        report: Report,
    }

    impl KMeansModel {
        fn to_wire(&self) -> V1 {
            V1 {
                n_features: self.n_features(),
                centers: (0..self.n_clusters())
                    .flat_map(|j| self.centers.get(j))
                    .copied()
                    .collect(),
                assignments: self.assignments.clone(),
                inertia: self.inertia,
                squared_cutoff: self.squared_cutoff,
                report: self.report.clone(),
            }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let model = Self::from_centers(Features::row_major(&wire.centers, wire.n_features)?)?;
            check::length("centers", model.n_clusters(), wire.assignments.n_clusters())?;
            check::non_negative("inertia", wire.inertia)?;
            check::non_negative("squared_cutoff", wire.squared_cutoff.unwrap_or(0.0))?;
            Ok(Self::new(
                model.centers,
                wire.assignments,
                wire.inertia,
                wire.squared_cutoff,
                wire.report,
            ))
        }
    }

    statlearn_core::saved_model!(KMeansModel as "KMeansModel", version 1 as V1);
}
