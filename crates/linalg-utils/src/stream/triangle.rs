//! The R of a stream's QR decomposition. The R of two stacked triangles is that of all their rows
//! (Demmel, Grigori, Hoemmen and Langou, 2012).

use faer::Mat;
use serde::{Deserialize, Serialize};
use statlearn_compute::Design;
use statlearn_core::stream::{Chunk, Merge, Pass, Stream, matrix};
use statlearn_core::{Monitor, Result, try_mat};

use super::shifted_targets;

/// The pass that factorises W^½·[1, X − center, y − its center].
#[derive(Serialize, Deserialize)]
pub(super) struct TrianglePass {
    /// The target's center, if there is one, comes last.
    center: Vec<f64>,
    has_ones: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Triangle(#[serde(with = "matrix")] Mat<f64>);

/// Room for so many rows, and for enough zeros below them that their factor is a triangle.
fn tall_zeros(n_rows: usize, width: usize) -> Result<Mat<f64>> {
    try_mat("a chunk's rows", n_rows.max(width + 1), width)
}

impl Triangle {
    fn of(rows: &Mat<f64>) -> Result<Self> {
        Design::plain(rows.into()).reduced(None, None, false, Monitor::default()).map(Self)
    }
}

impl Pass for TrianglePass {
    type Sums = Triangle;

    fn sum(&self, chunk: &Chunk) -> Result<Triangle> {
        let (n, p) = chunk.x.view().shape();
        let mut rows = tall_zeros(n, 1 + self.center.len())?;
        rows.col_as_slice_mut(0)[..n].fill(f64::from(self.has_ones));
        chunk.x.view().for_each_stored(|row, j, value| rows[(row, 1 + j)] += value);
        if self.center.len() > p {
            rows.col_as_slice_mut(1 + p)[..n].copy_from_slice(&shifted_targets(chunk));
        }
        let roots = Vec::from_iter((0..n).map(|row| chunk.weight(row).sqrt()));
        for (j, center) in [0.0].iter().chain(&self.center).enumerate() {
            for (entry, root) in rows.col_as_slice_mut(j).iter_mut().zip(&roots) {
                *entry = (*entry - center) * root;
            }
        }
        Triangle::of(&rows)
    }
}

impl Merge for Triangle {
    fn merge(&mut self, later: Self) -> Result<()> {
        let width = self.0.ncols();
        let mut stacked = tall_zeros(2 * width, width)?;
        stacked.subrows_mut(0, width).copy_from(&self.0);
        stacked.subrows_mut(width, width).copy_from(&later.0);
        *self = Self::of(&stacked)?;
        Ok(())
    }
}

/// The triangle R with the Gram matrix of the weighted columns about their `center`, in one pass. If
/// the center has one more entry, the target is one more column.
///
/// With `recenter`, what rounding left of each column's mean is taken out too.
pub fn triangular_factor(
    stream: &Stream<'_>,
    center: Vec<f64>,
    recenter: bool,
) -> Result<Mat<f64>> {
    let width = center.len();
    let Triangle(triangle) = stream.run(TrianglePass { center, has_ones: recenter })?;
    Ok(triangle.submatrix(1, 1, width, width).to_owned())
}
