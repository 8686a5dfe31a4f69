//! statlearn-decomposition against known answers, R, and matrices of known spectrum.

mod interface;
mod known_answers;
mod nmf;
mod pls;
mod real_data;
mod routes;
mod scaling;
