//! The methods, as their textbooks state them.

pub(crate) mod absorbed;
pub(crate) mod basis;
pub(crate) mod coordinate_descent;
pub(crate) mod discriminant;
pub(crate) mod evidence;
pub(crate) mod firth;
pub(crate) mod glm;
pub(crate) mod group_descent;
pub(crate) mod huber;
pub(crate) mod least_squares;
pub(crate) mod leave_one_out;
pub(crate) mod line_search;
pub(crate) mod newton;
pub(crate) mod ordinal;
pub(crate) mod path;
pub(crate) mod penalized;
pub(crate) mod proximal_newton;
pub(crate) mod quantile;
pub(crate) mod ridge;
pub(crate) mod shape;
pub(crate) mod smooth;
pub(crate) mod spectral;
pub(crate) mod state;
pub(crate) mod subsets;
