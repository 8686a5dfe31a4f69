//! The kernels of the two losses' steps.

use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::Compressed;
use statlearn_core::faer::Mat;

/// The rows that are swept together, in several vectors, so that no sum waits for the one before.
const ROWS: usize = 32;
/// An entry of a multiplicative factor stays above this, from where it can still grow back. The
/// factors' entries are at most about 1.
const LEAST_ENTRY: f64 = 1e-30;
/// The entries of a line of X whose ratios are taken together.
const ENTRIES: usize = 8;
/// The cost of an entry of X in a multiplicative step, in multiply-adds for each component.
const ENTRY_COST: usize = 8;

/// Coordinate descent on ½fᵀGf − bᵀf over f ≥ 0, for each row f of the `factor` and b of the `products`.
pub(super) fn coordinate_sweeps(
    factor: &mut Mat<f64>,
    products: &Mat<f64>,
    gram: &Mat<f64>,
    n_sweeps: usize,
) {
    let k = gram.nrows();
    // Each coordinate becomes max(0, bⱼ/Gⱼⱼ + Σ couplingᵢⱼ·fᵢ). One of a dead component stays as it is.
    let is_live = |j: usize| gram[(j, j)].is_normal();
    let reciprocals: Vec<f64> =
        (0..k).map(|j| if is_live(j) { gram[(j, j)].recip() } else { 0.0 }).collect();
    let coupling =
        |i, j| if i == j { f64::from(!is_live(j)) } else { -gram[(i, j)] * reciprocals[j] };
    let couplings = Mat::from_fn(k, k, coupling);
    let block = parallel::block_length(n_sweeps * k * k).next_multiple_of(ROWS);
    parallel::sum_over_bands(factor.as_mut(), block, |rows, band| {
        let mut memory = Aligned::<f64>::zeros(2 * k * ROWS);
        let (values, targets) = memory.as_chunks_mut::<ROWS>().0.split_at_mut(k);
        for strip in parallel::blocks(0..rows.len(), ROWS) {
            for (j, column) in band.chunks(rows.len()).enumerate() {
                values[j][..strip.len()].copy_from_slice(&column[strip.clone()]);
                let products = &products.col_as_slice(j)[rows.clone()][strip.clone()];
                targets[j].iter_mut().zip(products).for_each(|(to, b)| *to = b * reciprocals[j]);
            }
            dispatch!(|simd| for _ in 0..n_sweeps {
                sweep(simd, values, targets, &couplings);
            });
            for (column, values) in band.chunks_mut(rows.len()).zip(&*values) {
                column[strip.clone()].copy_from_slice(&values[..strip.len()]);
            }
        }
        []
    });
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    values: &mut [[f64; ROWS]],
    targets: &[[f64; ROWS]],
    couplings: &Mat<f64>,
) {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::zero(simd);
    for j in 0..values.len() {
        let mut sums = [zero; ROWS];
        let sums = &mut sums[..ROWS / lanes];
        for (v, sum) in sums.iter_mut().enumerate() {
            *sum = Vector::load(simd, &targets[j][v * lanes..]);
        }
        for (line, &coupling) in values.iter().zip(couplings.col_as_slice(j)) {
            let coupling = Vector::splat(simd, coupling);
            for (v, sum) in sums.iter_mut().enumerate() {
                *sum = Vector::load(simd, &line[v * lanes..]).mul_add(coupling, *sum);
            }
        }
        for (v, sum) in sums.iter().enumerate() {
            sum.max(zero).store(&mut values[j][v * lanes..]);
        }
    }
}

/// For each line x of `lines` and its column f of the `factor`, multiplies f by Σ vᵢ·(xᵢ/μᵢ)·oᵢ over the
/// `totals`, where oᵢ is a column of the `other` factor and μᵢ = f·oᵢ. With the weights v, it returns
/// Σ vᵢ·xᵢ·ln(xᵢ/μᵢ) over all the lines.
pub(super) fn multiplicative_step(
    factor: &mut Mat<f64>,
    lines: &Compressed,
    other: &Mat<f64>,
    totals: &[f64],
    weights: Option<&[f64]>,
) -> f64 {
    let width = factor.nrows();
    let work = ENTRY_COST * width * (1 + lines.n_stored() / lines.n_lines());
    let logs = parallel::map_columns(factor, parallel::block_length(work), |first, columns| {
        let mut sums = Aligned::zeros(width);
        let mut logs = 0.0;
        for (line, own) in (first..).zip(columns) {
            sums.fill(0.0);
            logs += dispatch!(|simd| add_ratios(
                simd,
                lines.line(line),
                own,
                other,
                weights,
                &mut sums
            ));
            for ((value, sum), total) in own.iter_mut().zip(&*sums).zip(totals) {
                *value = (*value * sum / total).max(LEAST_ENTRY);
            }
        }
        logs
    });
    logs.into_iter().sum()
}

#[inline(always)]
fn add_ratios<S: Simd>(
    simd: S,
    (positions, values): (&[u32], &[f64]),
    own: &[f64],
    other: &Mat<f64>,
    weights: Option<&[f64]>,
    sums: &mut [f64],
) -> f64 {
    let lanes = Vector::<S, f64>::LANES;
    let zero = Vector::<S, f64>::zero(simd);
    let width = own.len();
    let mut logs = zero;
    for (positions, values) in positions.chunks(ENTRIES).zip(values.chunks(ENTRIES)) {
        // Spare places repeat the first entry, with no weight.
        let mut others = [own; ENTRIES];
        let mut counts = [values[0]; ENTRIES];
        let mut shares = [0.0; ENTRIES];
        for entry in 0..ENTRIES {
            let position = *positions.get(entry).unwrap_or(&positions[0]) as usize;
            others[entry] = &other.col_as_slice(position)[..width];
            if entry < values.len() {
                counts[entry] = values[entry];
                shares[entry] = match weights {
                    Some(weights) => weights[position],
                    None => 1.0,
                };
            }
        }
        let mut dots = [zero; ENTRIES];
        for start in (0..width).step_by(lanes) {
            let own = Vector::load(simd, &own[start..]);
            for entry in 0..ENTRIES {
                dots[entry] = Vector::load(simd, &others[entry][start..]).mul_add(own, dots[entry]);
            }
        }
        let mut ratios = Vector::sum_each(dots);
        for start in (0..ENTRIES).step_by(lanes) {
            let count = Vector::load(simd, &counts[start..]);
            let share = Vector::load(simd, &shares[start..]);
            let ratio = count / Vector::load(simd, &ratios[start..]);
            if weights.is_some() {
                logs = ratio.ln().mul_add(share * count, logs);
            }
            (share * ratio).store(&mut ratios[start..]);
        }
        for start in (0..width).step_by(lanes) {
            let mut sum = Vector::load(simd, &sums[start..]);
            for entry in 0..ENTRIES {
                sum = Vector::load(simd, &others[entry][start..])
                    .mul_add(sum.constant(ratios[entry]), sum);
            }
            sum.store(&mut sums[start..]);
        }
    }
    logs.sum()
}
