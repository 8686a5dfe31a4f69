//! Benchmarks of statlearn-clustering.

fn main() {}
