//! The machine under statlearn's solvers: SIMD, threads, memory, and the kernels that read the rows.
//!
//! This crate is for statlearn's own crates, which pin its exact version. Any release may change it.
//!
//! | kernel | where |
//! |---|---|
//! | a Gram matrix, from tiles of rows | [`gram()`] |
//! | a distance tile with a pluggable ending | [`distance`] |
//! | one pass giving Xβ, a loss and Xᵀr | [`Design::pass`] |
//! | vector exp and log | [`simd::Vector`] |
//! | medians and quantiles | [`selection`] |

mod by_rows;
mod contiguous;
mod design;
pub mod distance;
mod extremes;
mod gram;
mod gram_tile;
mod pack;
mod pages;
pub mod parallel;
mod product;
pub mod selection;
pub mod simd;
pub mod slices;
mod substitution;
mod triangular;
mod views;

pub use by_rows::{ByRows, is_tidy, sparse_by_rows};
pub use contiguous::as_row_major_slice;
pub use design::{Design, Interleaved, PassSums, Tiles, Visitor, scattering_task};
pub use extremes::{arg_max, arg_min, greater};
pub use gram::{FillTile, ListRow, gram, mirror_lower, single_gram, sparse_gram, weigh_rows};
pub use pack::{Frame, pack_block};
pub use pages::{
    add_zero_columns, prefer_huge_pages, try_huge_mat, try_huge_zeros, try_reserve_huge_mat,
};
pub use product::{add_product, product, set_product, set_shared_product};
pub use substitution::{substitute_backward, substitute_forward};
pub use triangular::Reflector;
pub use views::{as_column, as_column_mut, column, column_mut, flatten, unflatten};
