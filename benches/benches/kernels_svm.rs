//! Benchmarks of statlearn-kernels-svm.

fn main() {}
