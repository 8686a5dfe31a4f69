//! Least squares, ridge, lasso, Bayesian regression and GLMs, with inference.
