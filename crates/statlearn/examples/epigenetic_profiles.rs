//! Recovers two hidden methylation profiles from short, noisy reads of their mixture.
//!
//! Run it with `cargo run --release -p statlearn --example epigenetic_profiles`.

use statlearn::Result;
use statlearn::clustering::{BinaryProfile, Mixture, Read};
use statlearn::data::generate::{Reads, binary_profiles};

const SITES: usize = 1000;
const RUN_LENGTH: f64 = 20.0;
const DATA_SETS: u8 = 5;

/// The share of wrong bits and the larger fitted share, each averaged over data sets.
fn outcome(mixture: &Mixture<BinaryProfile>, coverage: f64) -> Result<(f64, f64)> {
    let (mut wrong, mut share) = (0, 0.0);
    for seed in 0..DATA_SETS.into() {
        let truth = binary_profiles(2, SITES, RUN_LENGTH, seed)?;
        let drawn = Reads::new(&truth, &[0.7, 0.3]).flip_rate(0.05).generate(coverage, seed)?;
        let reads: Vec<Read> = drawn.iter().map(|read| Read::new(read.start, &read.bits)).collect();
        let model = mixture.fit(&reads)?;

        let larger = usize::from(model.shares()[1] > 0.5);
        share += model.shares()[larger];
        for (truth, fitted) in truth.iter().zip([larger, 1 - larger]) {
            wrong +=
                truth.iter().zip(model.components()[fitted].bits()).filter(|(a, b)| a != b).count();
        }
    }
    let sets = f64::from(DATA_SETS);
    Ok((wrong as f64 / (2 * SITES) as f64 / sets, share / sets))
}

fn main() -> Result<()> {
    let family = BinaryProfile::new(SITES);
    let methods = [
        ("hard EM", Mixture::of(family, 2).hard()),
        ("soft EM", Mixture::of(family, 2)),
        ("soft, with prior", Mixture::of(family.mean_run_length(RUN_LENGTH), 2)),
    ];
    println!(
        "Two profiles of {SITES} sites, with shares 0.7 and 0.3; reads of 2 sites, 5% flipped."
    );
    println!("Wrong bits, and the larger fitted share, as means of {DATA_SETS} data sets.\n");
    println!("coverage{}", methods.each_ref().map(|(name, _)| format!("{name:>20}")).concat());
    for coverage in [2.0, 5.0, 10.0, 20.0, 50.0, 100.0] {
        print!("{coverage:>8}");
        for (_, mixture) in &methods {
            let (wrong, share) = outcome(mixture, coverage)?;
            print!("{:>12.2}%{share:>7.3}", 100.0 * wrong);
        }
        println!();
    }
    Ok(())
}
