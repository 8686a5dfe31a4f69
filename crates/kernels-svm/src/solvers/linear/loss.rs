//! The losses of the linear classifier, each with its part in the dual.

/// What a row with margin m = y·f(x) costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Loss {
    /// max(0, 1 − m).
    #[default]
    Hinge,
    /// max(0, 1 − m)², which is scikit-learn's default.
    SquaredHinge,
}

/// Each loss is the greatest α(1 − m) − ½Dα² over 0 ≤ α ≤ U, in the symbols of Hsieh and others (2008).
impl Loss {
    #[inline(always)]
    pub(crate) fn value(self, margin: f64) -> f64 {
        let slack = (1.0 - margin).max(0.0);
        match self {
            Self::Hinge => slack,
            Self::SquaredHinge => slack * slack,
        }
    }

    /// A row's part in the duality gap, for each unit of its cost.
    #[inline(always)]
    pub(crate) fn gap(self, margin: f64, alpha: f64) -> f64 {
        self.value(margin) - alpha * (1.0 - margin - self.diagonal() * alpha / 2.0)
    }

    /// U.
    #[inline(always)]
    pub(crate) fn upper_bound(self) -> f64 {
        match self {
            Self::Hinge => 1.0,
            Self::SquaredHinge => f64::INFINITY,
        }
    }

    /// D.
    #[inline(always)]
    pub(crate) fn diagonal(self) -> f64 {
        match self {
            Self::Hinge => 0.0,
            Self::SquaredHinge => 0.5,
        }
    }

    /// Whether it has a derivative everywhere, so that Newton's method needs no smoothing.
    pub(crate) fn is_smooth(self) -> bool {
        self.diagonal() > 0.0
    }
}
