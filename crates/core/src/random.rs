//! Seeded randomness.

use rand::SeedableRng;

/// The generator behind every random choice.
pub type Random = rand_chacha::ChaCha8Rng;

/// The seed of anything whose `.seed` is not set.
pub const DEFAULT_SEED: u64 = 0;

/// One of a seed's independent streams. Each restart takes its own, so threads change nothing.
pub fn random_stream(seed: u64, stream: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(stream);
    random
}
