//! How far outliers drag the centers of a Gaussian mixture, and how trimming holds them.
//!
//! Run it with `cargo run --release -p statlearn --example robust_clustering`.

use statlearn::Result;
use statlearn::clustering::{GaussianParameters, Mixture, Trimming};
use statlearn::data::generate::Clusters;

const CENTERS: [[f64; 2]; 3] = [[-5.0, -3.0], [0.0, 4.0], [5.0, -2.0]];
const OUTLIER_PERCENTS: [u8; 9] = [1, 2, 5, 10, 15, 20, 30, 40, 50];
const DATA_SETS: usize = 21;

/// The median, over data sets, of the largest distance between a fitted center and its true one.
fn median_error(mixture: &Mixture, outlier_percent: u8) -> Result<f64> {
    let source = Clusters::gaussian()
        .cluster(1.0, &CENTERS[0], &[[1.0, 0.0], [0.0, 1.0]])
        .cluster(1.0, &CENTERS[1], &[[1.5, 0.6], [0.6, 0.6]])
        .cluster(1.0, &CENTERS[2], &[[0.5, 0.0], [0.0, 1.2]])
        .outliers(f64::from(outlier_percent) / 100.0, -10.0..10.0);
    let mut errors = Vec::new();
    for seed in 0..DATA_SETS as u64 {
        let model = mixture.fit(&source.generate(600, seed)?.x)?;
        let pairs = model.components().iter().map(GaussianParameters::mean).zip(CENTERS);
        errors
            .push(pairs.map(|(mean, [x, y])| (mean[0] - x).hypot(mean[1] - y)).fold(0.0, f64::max));
    }
    errors.sort_by(f64::total_cmp);
    Ok(errors[DATA_SETS / 2])
}

fn print_row(name: &str, mixture: &Mixture) -> Result<()> {
    print!("{name:<22}");
    for percent in OUTLIER_PERCENTS {
        print!("{:>6.2}", median_error(mixture, percent)?);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    println!("600 points from three Gaussians, with uniform outliers. Each fit starts at the true");
    println!(
        "centers. The figures are the worst center's error: the median of {DATA_SETS} data sets."
    );
    let start = CENTERS.iter().map(|center| GaussianParameters::spherical(center, 1.0));
    let soft = Mixture::new(3).start_from(&[1.0; 3], &start.collect::<Result<Vec<_>>>()?);
    for (name, mixture) in [("Soft EM", soft.clone()), ("Hard EM", soft.hard())] {
        let header = OUTLIER_PERCENTS.map(|percent| format!("{percent:>5}%")).concat();
        println!("\n{name:<12}outliers: {header}");
        print_row("untrimmed", &mixture)?;
        for rule in [Trimming::Weighted, Trimming::BestComponent, Trimming::WithinCluster] {
            for percent in [1, 5, 10] {
                let trimmed = mixture.clone().trim(f64::from(percent) / 100.0).trimming(rule);
                print_row(&format!("{rule:?}, {percent}%"), &trimmed)?;
            }
        }
    }
    Ok(())
}
