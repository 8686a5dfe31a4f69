//! Metrics, curves, cluster comparison and cross-validation.
