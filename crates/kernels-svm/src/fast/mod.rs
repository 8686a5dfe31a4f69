//! What makes the methods fast: SIMD, tiles, caches, shortcuts, and the costs that choose among them.
//!
//! Nothing here changes which optimum a solver finds, or the test that ends it.

// Kernel values and predictions.
pub(crate) mod hyperplanes;
pub(crate) mod kernel_matrix;
mod kernel_values;
pub(crate) mod layout;
pub(crate) mod monomials;
pub(crate) mod output;
pub(crate) mod points;
mod sparse_points;
pub(crate) mod tiled_sums;
pub(crate) mod tiles;
pub(crate) mod triangular_map;

// The kernel machines' solver.
pub(crate) mod gradient;
mod inverted_index;
pub(crate) mod kernel_cache;
pub(crate) mod pair_selection;
pub(crate) mod pivot_budget;
pub(crate) mod subproblem_route;
pub(crate) mod working_set;

// The linear classifier's solvers.
pub(crate) mod gap_schedule;
pub(crate) mod linear_costs;
pub(crate) mod linear_route;
mod near_margin;
pub(crate) mod newton_pass;
mod newton_start;
