//! What a formula, or a pipeline that starts from a table, needs to know of an estimator.

/// The features that a step can take, together with all the steps after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    /// Only dense features.
    Dense,
    /// Sparse features too.
    Sparse,
    /// Sparse features too, and no shift of a column changes its predictions, as under an intercept.
    SparseUncentered,
}

/// An estimator or a transformer that can follow a formula or an encoder.
///
/// For one of your own, only the target is needed:
///
/// ```
/// #[derive(Clone)]
/// struct Mean;
///
/// impl statlearn_core::Step for Mean {
///     type Target = f64;
/// }
/// ```
pub trait Step: Clone {
    /// How it reads a table's response: as `f64`, as a [`Class`](crate::Class), or not at all, `()`.
    type Target;

    /// What it can take, given what the `next` step can.
    fn takes(&self, _next: Takes) -> Takes {
        Takes::Dense
    }

    /// The form of it that keeps features sparse, and leads to the same predictions.
    #[must_use]
    fn for_sparse(&self, _next: Takes) -> Self {
        self.clone()
    }

    /// Whether it has been set to fit no intercept.
    fn omits_intercept(&self) -> bool {
        false
    }

    /// The form of it that fits no intercept, if that is one of its settings.
    #[must_use]
    fn without_intercept(&self) -> Self {
        self.clone()
    }
}

/// Implements [`Step`] for estimators that have no setting for an intercept:
/// `impl_step!(KMeans: () => SparseUncentered; Svr: f64 => Sparse);`.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_step {
    ($($estimator:ty: $target:ty => $takes:ident);+ $(;)?) => {$(
        impl $crate::Step for $estimator {
            type Target = $target;

            fn takes(&self, _next: $crate::Takes) -> $crate::Takes {
                $crate::Takes::$takes
            }
        }
    )+};
}
