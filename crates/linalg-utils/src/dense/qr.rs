//! QR with column pivoting. faer's plain QR silently drops columns of small relative residual.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as apply_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as apply,
};
use faer::linalg::qr::col_pivoting::factor::{qr_in_place, qr_in_place_scratch};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{Conj, Mat, MatRef, Par};

/// A·P = Q·R for a finite matrix with at least as many rows as columns.
///
/// The rows are factorised largest first, which keeps small rows accurate (Cox and Higham, 1998).
#[derive(Debug, Clone)]
pub struct PivotedQr {
    packed: Mat<f64>,
    reflectors: Mat<f64>,
    rows: Vec<usize>,
    columns: Vec<usize>,
}

impl PivotedQr {
    /// Factorises `matrix`.
    pub fn new(matrix: MatRef<'_, f64>) -> Self {
        let (m, n) = matrix.shape();
        let sizes: Vec<f64> = matrix.row_iter().map(|row| row.norm_max()).collect();
        let mut rows: Vec<usize> = (0..m).collect();
        rows.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        let mut packed = Mat::from_fn(m, n, |i, j| matrix[(rows[i], j)]);

        let block = recommended_block_size::<f64>(m, n);
        let mut reflectors = Mat::zeros(block, n);
        let mut columns = vec![0; n];
        let mut inverse = vec![0; n];
        let scratch = qr_in_place_scratch::<usize, f64>(m, n, block, Par::Seq, Default::default());
        qr_in_place(
            packed.as_mut(),
            reflectors.as_mut(),
            &mut columns,
            &mut inverse,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        Self { packed, reflectors, rows, columns }
    }

    /// The column of A that each column of R stands for.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// Rᵀ.
    pub fn r_transposed(&self) -> Mat<f64> {
        let n = self.packed.ncols();
        Mat::from_fn(n, n, |j, i| if i <= j { self.packed[(i, j)] } else { 0.0 })
    }

    /// Q·B, for the thin Q.
    pub fn q_times(&self, b: MatRef<'_, f64>) -> Mat<f64> {
        let m = self.packed.nrows();
        let mut sorted = Mat::zeros(m, b.ncols());
        sorted.subrows_mut(0, b.nrows()).copy_from(b);
        let mut memory =
            MemBuffer::new(apply_scratch::<f64>(m, self.reflectors.nrows(), b.ncols()));
        let basis = self.packed.as_ref();
        let factor = self.reflectors.as_ref();
        apply(basis, factor, Conj::No, sorted.as_mut(), Par::Seq, MemStack::new(&mut memory));
        let mut result = Mat::zeros(m, b.ncols());
        for j in 0..b.ncols() {
            self.rows.iter().enumerate().for_each(|(i, &row)| result[(row, j)] = sorted[(i, j)]);
        }
        result
    }
}
