//! Tables from files, sample data sets and seeded generators.

pub mod generate;
pub mod samples;
