//! Seeded generators of synthetic data.
