//! Benchmarks of statlearn-evaluation.

fn main() {}
