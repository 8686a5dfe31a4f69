//! The choice of route to the nearest center: for a fit, for its seeding, and for predictions.

use std::ops::Range;
use std::sync::OnceLock;

use statlearn_compute::distance::Panels;
use statlearn_compute::simd::{SCALAR, Simd};
use statlearn_compute::slices::all_finite;
use statlearn_compute::{Frame, parallel, try_huge_zeros};
use statlearn_core::{Error, Float, Monitor, OwnedFeatures, Result, Storage};

use super::nearest::{self, Block, Move, relabel_in_blocks};
use super::panels;
use super::sketch::{SketchedCenters, SketchedRows};
use super::sparse::Expansion;
use super::yinyang::Bounds;
use crate::kmeans::centers::Centers;
use crate::kmeans::points::{Points, UNLABELED};
use crate::sketch::{Sketch, TILE};

/// Up to this many multiply-adds, a pass in full precision is over before the centers could be
/// sketched.
const MOST_WORK_FOR_PANELS: usize = 30_000;
/// Yinyang's bounds need three groups of centers before they can rule many out.
const FEWEST_CENTERS_FOR_YINYANG: usize = 48;
/// Below this k·(p + [`SCORE_OVERHEAD`]), comparing a row with all centers costs less than keeping
/// its bounds.
const LEAST_ROW_WORK_FOR_YINYANG: usize = 6000;
/// What a sketched distance costs besides its features, in features.
const SCORE_OVERHEAD: usize = 8;
/// For a prediction of fewer rows, sketching a tile costs more than it saves.
const FEWEST_ROWS_TO_SKETCH: usize = 12;
/// With fewer rows in a task, most of the tile that measures them is empty.
const FEWEST_ROWS_TO_TRANSFORM: usize = 48;

/// How a fit compares its rows with centers, with any copy of the rows that this takes.
pub(crate) enum Route {
    /// Each row with each center: the plain route, and the one for rows that `f32` cannot hold.
    Direct,
    /// Sparse rows with all centers at once.
    Expansion,
    /// A vector of rows at a time, in full precision.
    Panels(Panels<f64>),
    /// In 16 bits, and exactly where that is too close to call.
    Sketch(SketchedRows),
    /// The same, but only with the groups of centers that bounds cannot rule out.
    Yinyang(SketchedRows),
}

impl Route {
    /// It also checks that the rows are finite.
    pub fn for_fit(points: &Points<'_>, k: usize) -> Result<Self> {
        if points.x.is_sparse() {
            return Self::for_sparse(points);
        }
        if points.work(k) <= MOST_WORK_FOR_PANELS {
            let panels = Panels::plain(points.x)?;
            if (0..panels.n_panels()).all(|index| all_finite(panels.panel(index))) {
                return Ok(Self::Panels(panels));
            }
        } else if let Some(rows) = SketchedRows::new(points.x)? {
            return Ok(Self::Sketch(rows));
        }
        points.x.check_finite()?;
        Ok(Self::Direct)
    }

    fn for_sparse(points: &Points<'_>) -> Result<Self> {
        points.x.check_finite()?;
        // The expansion rearranges the centers, which costs as much as a row with every entry stored.
        Ok(match points.x.storage() {
            Storage::Sparse(matrix) if matrix.n_stored() > points.n_features() => Self::Expansion,
            _ => Self::Direct,
        })
    }

    pub fn gains_from_yinyang(&self, points: &Points<'_>, k: usize) -> bool {
        let row_work = k.saturating_mul(points.n_features() + SCORE_OVERHEAD);
        matches!(self, Self::Sketch(_))
            && k >= FEWEST_CENTERS_FOR_YINYANG
            && row_work >= LEAST_ROW_WORK_FOR_YINYANG
    }

    /// Turns a sketch into one that Yinyang can read, a row at a time.
    pub fn into_yinyang(self) -> Self {
        let Self::Sketch(mut rows) = self else { return self };
        rows.sketch.transpose_panels();
        Self::Yinyang(rows)
    }
}

/// The assignment steps of one start.
pub(crate) struct NearestCenters<'a> {
    points: &'a Points<'a>,
    route: &'a Route,
    sketched_centers: SketchedCenters,
    /// Made by the first step that takes Yinyang's route.
    bounds: Option<Bounds>,
}

impl<'a> NearestCenters<'a> {
    pub fn new(points: &'a Points<'a>, route: &'a Route) -> Self {
        Self { points, route, sketched_centers: SketchedCenters::default(), bounds: None }
    }

    /// Must be called when labels change other than by [`relabel`](Self::relabel).
    pub fn forget_labels(&mut self) {
        self.bounds = None;
    }

    /// Labels every row with its nearest center, and returns the moves of those that had a label.
    pub fn relabel(
        &mut self,
        centers: &Centers,
        labels: &mut [u32],
        monitor: Monitor<'_>,
    ) -> Result<Vec<Move>> {
        let points = self.points;
        let sketched = &mut self.sketched_centers;
        match self.route {
            Route::Expansion => {
                let expansion = Expansion::new(points, centers);
                relabel_in_blocks(points, centers, labels, &|block| expansion.label(block))
            }
            Route::Panels(rows) => {
                relabel_in_blocks(points, centers, labels, &|block| panels::label(rows, block))
            }
            Route::Sketch(rows) if sketched.load(centers, &rows.frame)? => {
                let label = |block: &mut Block<'_>| {
                    sketched.label(&rows.sketch, block.start / TILE, block);
                };
                relabel_in_blocks(points, centers, labels, &label)
            }
            Route::Yinyang(rows) if sketched.load(centers, &rows.frame)? => {
                let bounds = match &mut self.bounds {
                    Some(bounds) => bounds,
                    none => none.insert(Bounds::new(points, centers)?),
                };
                bounds.relabel(points, rows, centers, sketched, labels, monitor)
            }
            Route::Direct | Route::Sketch(_) | Route::Yinyang(_) => {
                self.bounds = None;
                relabel_in_blocks(points, centers, labels, &nearest::label_directly)
            }
        }
    }
}

/// The squared distances of rows from a few trial centers, to the few percent that seeding needs.
pub(super) struct TrialDistances<'a> {
    points: &'a Points<'a>,
    trials: &'a Centers,
    route: TrialRoute<'a>,
}

enum TrialRoute<'a> {
    Direct,
    Expansion(Expansion<'a>),
    Panels(&'a Panels<f64>),
    Sketch(&'a SketchedRows, &'a SketchedCenters),
}

impl<'a> TrialDistances<'a> {
    /// It reuses the memory of `sketched`.
    #[inline]
    pub fn new(
        points: &'a Points<'a>,
        route: &'a Route,
        trials: &'a Centers,
        sketched: &'a mut SketchedCenters,
    ) -> Self {
        let route = match route {
            Route::Expansion => TrialRoute::Expansion(Expansion::new(points, trials)),
            Route::Panels(rows) => TrialRoute::Panels(rows),
            Route::Sketch(rows) if sketched.load(trials, &rows.frame) == Ok(true) => {
                TrialRoute::Sketch(rows, sketched)
            }
            Route::Direct | Route::Sketch(_) | Route::Yinyang(_) => TrialRoute::Direct,
        };
        Self { points, trials, route }
    }

    /// Writes each trial's distances from some whole tiles of rows into `lines`, from `start(trial)` on.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        rows: Range<usize>,
        start: impl Fn(usize) -> usize,
        lines: &mut [f64],
    ) {
        let to_measure_directly = match self.route {
            TrialRoute::Panels(all) => {
                return panels::measure_trials(simd, all, self.trials, rows, start, lines);
            }
            TrialRoute::Expansion(expansion) => {
                return expansion.distances(rows.clone(), |row, distances| {
                    for (trial, &distance) in distances.iter().enumerate() {
                        lines[start(trial) + row - rows.start] = distance;
                    }
                });
            }
            TrialRoute::Sketch(all, trials) => {
                trials.estimate_distances(simd, all, rows.clone(), &start, lines)
            }
            TrialRoute::Direct => (0..rows.len()).collect(),
        };
        self.points.visit(
            to_measure_directly.len(),
            |i| rows.start + to_measure_directly[i],
            #[inline(always)]
            |i, row| {
                for trial in 0..self.trials.k() {
                    lines[start(trial) + to_measure_directly[i]] =
                        row.squared_distance(simd, self.trials, trial);
                }
            },
        );
    }
}

/// Single passes over new rows, with the forms of one set of centers that they take.
#[derive(Clone, Default)]
pub(crate) struct Predictor {
    /// Made at the first large prediction, if `f32` can hold the centers.
    sketch: OnceLock<Option<Box<(SketchedCenters, Frame)>>>,
    /// Made at the first transform.
    panels: OnceLock<Box<Result<Panels<f64>>>>,
}

impl Predictor {
    pub fn nearest(&self, points: &Points<'_>, centers: &Centers) -> Result<Vec<u32>> {
        let mut labels = vec![UNLABELED; points.n_rows()];
        if points.x.is_sparse() {
            let route = Route::for_sparse(points)?;
            NearestCenters::new(points, &route).relabel(
                centers,
                &mut labels,
                Monitor::default(),
            )?;
        } else if points.n_rows() >= FEWEST_ROWS_TO_SKETCH
            && let Some((sketched, frame)) = self.sketch(centers)
        {
            // Rows are sketched a block at a time, as none is read twice.
            let label = |block: &mut Block<'_>| {
                let mut rows = Sketch::default();
                match rows.load(points.x, block.rows(), frame) {
                    Ok(true) => sketched.label(&rows, 0, block),
                    _ => nearest::label_directly(block),
                }
            };
            relabel_in_blocks(points, centers, &mut labels, &label)?;
        } else {
            relabel_in_blocks(points, centers, &mut labels, &nearest::label_directly)?;
        }
        Ok(labels)
    }

    fn sketch(&self, centers: &Centers) -> Option<&(SketchedCenters, Frame)> {
        let make = || {
            let frame = Sketch::frame_for(centers.as_mat().into());
            let mut sketched = SketchedCenters::default();
            (sketched.load(centers, &frame) == Ok(true)).then(|| Box::new((sketched, frame)))
        };
        parallel::cached(&self.sketch, make).as_deref()
    }

    /// The distance of each row from each center.
    pub fn all_distances<T: Float>(
        &self,
        points: &Points<'_>,
        centers: &Centers,
    ) -> Result<OwnedFeatures> {
        let k = centers.k();
        if !points.x.is_sparse() {
            let make = || Box::new(Panels::plain(centers.as_mat().into()));
            let all =
                parallel::cached(&self.panels, make).as_ref().as_ref().map_err(Error::clone)?;
            return fill_in_blocks::<T>(points, k, &|rows, distances| {
                panels::write_distances(points.x, rows, all, distances);
            });
        }
        if let Route::Expansion = Route::for_sparse(points)? {
            let expansion = Expansion::new(points, centers);
            return fill_in_blocks::<T>(points, k, &|rows, distances| {
                expansion.distances(rows.clone(), |row, squares| {
                    for (to, square) in distances[(row - rows.start) * k..].iter_mut().zip(squares)
                    {
                        *to = T::from_f64(square.sqrt());
                    }
                });
            });
        }
        fill_in_blocks::<T>(points, k, &|rows, distances| {
            points.visit(
                rows.len(),
                |i| rows.start + i,
                |i, row| {
                    for (cluster, to) in distances[i * k..][..k].iter_mut().enumerate() {
                        *to = T::from_f64(row.squared_distance(SCALAR, centers, cluster).sqrt());
                    }
                },
            );
        })
    }
}

type FillRows<'a, T> = &'a (dyn Fn(Range<usize>, &mut [T]) + Sync);

/// A row-major matrix with `k` finite distances for each row.
fn fill_in_blocks<T: Float>(
    points: &Points<'_>,
    k: usize,
    fill: FillRows<'_, T>,
) -> Result<OwnedFeatures> {
    let mut distances = try_huge_zeros::<T>("the distances", points.n_rows(), k)?;
    let length = parallel::block_length(points.row_work(k)).max(FEWEST_ROWS_TO_TRANSFORM);
    let blocks = distances.chunks_mut(length * k).enumerate();
    let checks = parallel::map(blocks, |(index, block)| {
        fill(index * length..index * length + block.len() / k, block);
        points.require_finite(block)
    });
    checks.into_iter().collect::<Result<()>>()?;
    OwnedFeatures::row_major(distances, k)
}
