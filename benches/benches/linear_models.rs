//! Benchmarks of statlearn-linear-models.

fn main() {}
