//! Least squares and GLMs with an effect for each level of some factors, in memory linear in the rows.
//!
//! With D for the levels' indicators, the slopes are those of the regression on X − D·(DᵀWD)⁺DᵀWX
//! (Frisch and Waugh, 1933; Lovell, 1963). Neither D nor that matrix is ever formed.

mod fit;
pub(crate) mod levels;
mod newton;
pub(crate) mod peeling;
pub(crate) mod rank;
mod separation;

pub(crate) use fit::fit;
