//! Benchmarks of statlearn-decomposition.

fn main() {}
