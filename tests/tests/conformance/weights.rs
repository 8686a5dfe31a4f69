//! A weight is a number of copies.

use statlearn::ErrorKind;

use crate::cases::Case;
use crate::subject::Check;
use crate::{agree, for_each_subject, refused};

#[test]
fn weights_equal_copies_and_zero_drops_the_row() {
    for_each_subject(Check::WeightsAsCopies, |subject| {
        let mut case = Case::small(subject.target);
        let weights: Vec<f64> = (0..90).map(|row| f64::from(row * 7 % 4)).collect();
        let rows: Vec<usize> = (0..90).flat_map(|row| vec![row; weights[row] as usize]).collect();
        let expected = case.figures_of(subject, case.data().select(&rows)?.view())?;
        agree(
            "weights",
            &case.figures_of(subject, case.data().weights(&weights))?,
            &expected,
            subject.tolerance,
        )?;
        if subject.target != crate::subject::Target::Bits {
            case.x.row_mut(0).fill(1e7);
            agree(
                "a far row of weight 0",
                &case.figures_of(subject, case.data().weights(&weights))?,
                &expected,
                subject.tolerance,
            )?;
        }
        Ok(())
    });
}

#[test]
fn bad_weights_are_errors() {
    for_each_subject(Check::Always, |subject| {
        let case = Case::small(subject.target);
        let fit = |weights: &[f64]| subject.fit(case.data().weights(weights));
        if fit(&[1.0; 90]).is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
            return crate::require(
                subject.exemptions.iter().any(|exempt| exempt.0 == Check::WeightsAsCopies),
                || "it takes no weights".into(),
            );
        }
        for bad in [-1.0, f64::NAN, f64::INFINITY] {
            let mut weights = [1.0; 90];
            weights[41] = bad;
            refused("a bad weight", fit(&weights), ErrorKind::InvalidData, "weights[")?;
        }
        refused("weights of 0", fit(&[0.0; 90]), ErrorKind::InvalidData, "weights")?;
        refused("too few weights", fit(&[1.0; 89]), ErrorKind::Shape, "weights")
    });
}
