//! How many of the leading eigenpairs are kept.

use statlearn_linalg_utils::SymmetricEigen;

/// A sum of eigenvalues reaches its goal within this relative error, so that rounding adds no component.
const SUM_ROUNDING: f64 = 1e-12;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    Count(usize),
    /// The fewest whose eigenvalues reach this sum.
    Sum(f64),
}

impl Keep {
    /// How many of the leading `values` are kept; `None` if they are too few.
    pub fn count_among(self, values: &[f64]) -> Option<usize> {
        match self {
            Self::Count(count) => (count <= values.len()).then_some(count),
            Self::Sum(goal) => {
                let mut sum = 0.0;
                for (index, value) in values.iter().enumerate() {
                    sum += value;
                    if sum >= goal * (1.0 - SUM_ROUNDING) {
                        return Some(index + 1);
                    }
                }
                None
            }
        }
    }

    /// Drops the eigenpairs that are not kept.
    pub fn truncate(self, mut eigen: SymmetricEigen) -> SymmetricEigen {
        let count = self.count_among(&eigen.values).unwrap_or(eigen.values.len());
        eigen.values.truncate(count);
        eigen.vectors.truncate(eigen.vectors.nrows(), count);
        eigen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_that_is_reached_but_for_rounding_adds_no_component() {
        // In floats, 0.7 + 0.1 is just under 0.8.
        let values = [0.7, 0.1, 0.05];
        assert_eq!(Keep::Sum(0.8).count_among(&values), Some(2));
        assert_eq!(Keep::Sum(0.81).count_among(&values), Some(3));
        assert_eq!(Keep::Sum(0.9).count_among(&values), None);
    }
}
