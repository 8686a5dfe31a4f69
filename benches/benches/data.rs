//! Benchmarks of statlearn-data.

fn main() {}
