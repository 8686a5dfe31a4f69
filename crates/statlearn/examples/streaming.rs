//! Fits 100 million rows of 20 columns in one pass, holding one small chunk at a time.

use indicatif::ProgressBar;
use rand::{RngExt, SeedableRng};
use statlearn::prelude::*;

const N_ROWS: usize = 100_000_000;
const N_COLUMNS: usize = 20;
const CHUNK_ROWS: usize = 50_000;

/// Columns that share a common factor, and y = 3 + 2·x₀ − x₁ + noise.
fn generate(chunk: u64, x: &mut [[f64; N_COLUMNS]], y: &mut [f64]) {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(chunk);
    let mut uniform = || f64::from(random.random::<f32>()) - 0.5;
    for (row, target) in x.iter_mut().zip(y) {
        let common = uniform();
        row.fill_with(|| 100.0 + common + uniform());
        *target = 3.0 + 2.0 * row[0] - row[1] + uniform();
    }
}

fn main() -> statlearn::Result<()> {
    let (mut x, mut y) = (vec![[0.0; N_COLUMNS]; CHUNK_ROWS], vec![0.0; CHUNK_ROWS]);
    let (mut moments, bar) = (Moments::new(), ProgressBar::new(N_ROWS as u64));
    for chunk in 0..N_ROWS / CHUNK_ROWS {
        generate(chunk as u64, &mut x, &mut y);
        moments.add(Data::new(&x, &y))?;
        bar.inc(CHUNK_ROWS as u64);
    }
    bar.finish_and_clear();

    let ols = Ols::new().fit_moments(&moments)?;
    println!("{} rows", moments.total_weight());
    println!(
        "least squares: intercept {:.2}, first slopes {:.4?}",
        ols.intercept(),
        &ols.coefficients()[..3]
    );
    let path = ElasticNetPath::lasso().n_lambdas(5).min_ratio(0.01).fit_moments(&moments)?;
    println!("lasso: {:?} nonzero slopes at λ = {:.4?}", path.n_nonzero(), path.lambdas());
    println!(
        "PCA: shares of the variance {:.4?}",
        Pca::new(3).fit_moments(&moments)?.variance_ratios()
    );
    Ok(())
}
