//! The matrix of all pairwise distances.

use std::ops::Range;

use statlearn_compute::distance::{
    AbsoluteDifference, MetricPoints, Pairing, Panels, SquaredDifference, condensed_rows,
    scan_part_of_panel,
};
use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Features, Metric, Monitor, Result, check, try_mat};

/// The distance between each pair of n points, stored as the n(n − 1)/2 entries above the diagonal,
/// row by row. This is the order of SciPy's `pdist` and of R's `dist`.
///
/// Every entry is finite and at least 0.
///
/// ```
/// use statlearn_core::Metric;
/// use statlearn_linalg_utils::Distances;
///
/// let distances = Distances::new(&[[0.0, 0.0], [3.0, 4.0], [3.0, 0.0]], Metric::Euclidean)?;
/// assert_eq!(distances.condensed(), [5.0, 3.0, 4.0]);
/// assert_eq!(distances.get(2, 1), Some(4.0));
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Distances {
    values: Vec<f64>,
    n_points: usize,
}

statlearn_core::brief_debug!(Distances { values, n_points });

impl Distances {
    /// Measures all pairs of the dense rows of `x`, from their differences, in O(n²·p) time. If
    /// the 4n² bytes cannot be had, the error states the size.
    pub fn new<'a>(x: impl Into<Features<'a>>, metric: Metric) -> Result<Self> {
        Self::between(&MetricPoints::new(x.into(), metric)?, Monitor::default())
    }

    /// As [`new`](Self::new), for prepared rows and with progress reports.
    pub fn between(points: &MetricPoints, monitor: Monitor<'_>) -> Result<Self> {
        let n = points.n_points();
        let panels = Panels::plain(points.as_mat().into())?;
        Self::fill(n, points.n_features(), |rows, lines| {
            monitor.step("row of distances", rows.start, Some(n))?;
            if points.is_manhattan() {
                dispatch!(|simd| measure(simd, AbsoluteDifference, points, &panels, rows, lines));
            } else {
                dispatch!(|simd| measure(simd, SquaredDifference, points, &panels, rows, lines));
            }
            Ok(())
        })
    }

    /// Builds the matrix a row at a time, in parallel: `row(i, after)` writes the distances from
    /// point i to the points after it.
    pub fn from_rows(n_points: usize, row: impl Fn(usize, &mut [f64]) + Sync) -> Result<Self> {
        check::at_least("the number of points", n_points, 1)?;
        Self::fill(n_points, 16, |rows, lines| {
            rows.zip(lines).try_for_each(|(i, line)| {
                row(i, line);
                check_entries(line).map_err(|error| error.within(format_args!("after point {i}")))
            })
        })
    }

    /// Takes the entries above the diagonal, row by row. No entries mean one point.
    pub fn from_condensed(values: impl Into<Vec<f64>>) -> Result<Self> {
        let values = values.into();
        let n_points = (2 * values.len()).isqrt() + 1;
        if n_points * (n_points - 1) / 2 != values.len() {
            let message = format!("{} distances are not n(n − 1)/2 for any n", values.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        check_entries(&values)?;
        Ok(Self { values, n_points })
    }

    /// Copies a dense square matrix, which must be symmetric with zeros on its diagonal, to within
    /// rounding: a millionth of its largest entry.
    pub fn from_square<'a>(matrix: impl Into<Features<'a>>) -> Result<Self> {
        let matrix = matrix.into();
        let (n, columns) = matrix.shape();
        if n != columns || n == 0 || matrix.is_sparse() {
            let message =
                format!("distances must be dense, square and not empty, but are {n} × {columns}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        matrix.check_finite()?;
        let at = |i, j| matrix.get(i, j).unwrap_or_default();
        let distances = Self::from_rows(n, |i, after| {
            after.iter_mut().zip(i + 1..).for_each(|(to, j)| *to = at(i, j));
        })?;
        /// A matrix that was computed or printed in single precision is symmetric only to this.
        const ROUNDING: f64 = 1e-6;
        let allowed = ROUNDING * distances.values.iter().copied().fold(0.0, f64::max);
        for i in 0..n {
            let expected = [0.0].iter().chain(distances.after(i)).zip(i..);
            if let Some((upper, j)) =
                expected.into_iter().find(|&(d, j)| (at(j, i) - d).abs() > allowed)
            {
                let message = format!(
                    "the distance at row {j}, column {i} is {} and not {upper}; the matrix must be \
                     symmetric, with zeros on its diagonal",
                    at(j, i)
                );
                return Err(Error::new(ErrorKind::InvalidData, message));
            }
        }
        Ok(distances)
    }

    /// The number of points.
    #[inline]
    pub fn n_points(&self) -> usize {
        self.n_points
    }

    /// The distance between two points, in either order; `None` if there is no such point.
    #[inline]
    pub fn get(&self, i: usize, j: usize) -> Option<f64> {
        let (i, j) = (i.min(j), i.max(j));
        (j < self.n_points).then(|| if i == j { 0.0 } else { self.after(i)[j - i - 1] })
    }

    /// The distances from point i to each point after it; empty if there is none.
    #[inline]
    pub fn after(&self, i: usize) -> &[f64] {
        let i = i.min(self.n_points - 1);
        &self.values[i * (2 * self.n_points - i - 1) / 2..][..self.n_points - 1 - i]
    }

    /// The entries above the diagonal, row by row.
    pub fn condensed(&self) -> &[f64] {
        &self.values
    }

    /// Gives up the entries above the diagonal.
    pub fn into_condensed(self) -> Vec<f64> {
        self.values
    }

    /// The full symmetric matrix.
    pub fn to_square(&self) -> Result<Mat<f64>> {
        let mut square = try_mat("the square matrix of distances", self.n_points, self.n_points)?;
        for i in 0..self.n_points {
            for (&distance, j) in self.after(i).iter().zip(i + 1..) {
                square[(i, j)] = distance;
                square[(j, i)] = distance;
            }
        }
        Ok(square)
    }

    /// Hands blocks of rows to `fill`, which spends about `work` on an entry.
    fn fill(
        n: usize,
        work: usize,
        fill: impl Fn(Range<usize>, &mut [&mut [f64]]) -> Result<()> + Sync,
    ) -> Result<Self> {
        let (rows, columns) = if n.is_multiple_of(2) { (n / 2, n - 1) } else { (n, n / 2) };
        let mut values = try_huge_zeros("half of the n × n matrix of distances", rows, columns)?;
        let mut lines = condensed_rows(&mut values, n);
        let block = parallel::block_length(n * work).next_multiple_of(24);
        let cancelled = std::sync::OnceLock::new();
        parallel::for_each_chunk(&mut lines, block, |start, lines| {
            if cancelled.get().is_none()
                && let Err(error) = fill(start..start + lines.len(), lines)
            {
                cancelled.get_or_init(|| error);
            }
        });
        cancelled.into_inner().map_or(Ok(Self { values, n_points: n }), Err)
    }
}

fn check_entries(values: &[f64]) -> Result<()> {
    check::each("distances", values, "finite and at least 0", |d| (0.0..f64::INFINITY).contains(&d))
}

#[inline(always)]
fn measure<S: Simd>(
    simd: S,
    pairing: impl Pairing,
    points: &MetricPoints,
    panels: &Panels<f64>,
    rows: Range<usize>,
    lines: &mut [&mut [f64]],
) {
    let width = Panels::<f64>::WIDTH;
    for panel in rows.start / width..panels.n_panels() {
        // No row needs its distances to the points before it.
        let n_rows = rows.len().min((panel + 1) * width - rows.start);
        scan_part_of_panel(
            simd,
            pairing,
            panels.panel(panel),
            panels.n_points() - panel * width,
            n_rows,
            #[inline(always)]
            |offset| points.row(rows.start + offset),
            #[inline(always)]
            |offset, lane, sums: Vector<S, f64>| {
                let first = panel * width + lane;
                let wanted = rows.start + offset + 1;
                let line = &mut *lines[offset];
                if first < wanted {
                    let lanes = sums.lanes().iter().skip(wanted - first);
                    line.iter_mut()
                        .zip(lanes)
                        .for_each(|(to, from)| *to = points.distance_of(*from));
                } else if let Some(to) = line.get_mut(first - wanted..) {
                    points.distances_of(sums).store_partial(to);
                }
            },
        );
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Distances, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1<Values> {
        condensed: Values,
    }

    impl Distances {
        fn to_wire(&self) -> V1<&[f64]> {
            V1 { condensed: &self.values }
        }

        fn from_wire(wire: V1<Vec<f64>>) -> Result<Self> {
            Self::from_condensed(wire.condensed)
        }
    }

    statlearn_core::saved_model!(Distances as "Distances", version 1 as V1<Vec<f64>>);
}
