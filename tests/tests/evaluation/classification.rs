use statlearn_evaluation::ErrorKind::*;
use statlearn_evaluation::*;
use statlearn_tests::{assert_all_close, assert_close, assert_relative};

use crate::assert_fails;

#[test]
fn the_truth_comes_first_and_macro_f1_averages_classes() -> Result<()> {
    let outcomes = confusion_matrix(&[1, 1, 1, 0], &[1, 0, 0, 0])?.outcomes(1)?;
    assert_eq!((outcomes.precision()?, outcomes.recall()?), (1.0, 1.0 / 3.0));
    assert_eq!((outcomes.specificity()?, outcomes.negative_predictive_value()?), (1.0, 1.0 / 3.0));
    assert_close(
        confusion_matrix(&[0, 0, 0, 1, 2], &[0, 1, 1, 1, 2])?.f1(Average::Macro)?,
        2.0 / 3.0,
        1e-15,
    );
    Ok(())
}

#[test]
fn the_confusion_matrix_prints_as_a_table() -> Result<()> {
    let table = confusion_matrix(&["cat", "cat", "ox"], &["cat", "emu", "ox"])?;
    let expected = "truth \\ predicted  cat  emu  ox\n\
                    cat                  1    1   0\n\
                    emu                  0    0   0\n\
                    ox                   0    0   1";
    assert_eq!(table.to_string(), expected);
    Ok(())
}

#[test]
fn a_positive_result_means_more_at_a_higher_prevalence() -> Result<()> {
    let test = DiagnosticTest::new(0.95, 0.95)?;
    let after = [test.positive_predictive_value(0.05)?, test.probability_after(0.05, &[true; 2])?];
    assert_all_close(&after, &[0.5, 0.95], 1e-12);
    let rest = [test.positive_predictive_value(0.5)?, test.accuracy(0.05)?, test.accuracy(0.5)?];
    assert_all_close(&rest, &[0.95; 3], 1e-12);
    assert_close(test.positive_likelihood_ratio()?, 19.0, 1e-12);
    assert_close(test.negative_likelihood_ratio()?, 1.0 / 19.0, 1e-12);
    assert_close(test.probability_after(0.2, &[[true; 500], [false; 500]].concat())?, 0.2, 1e-9);
    assert_fails(
        DiagnosticTest::new(1.0, 1.0)?.probability_after(0.5, &[true, false]),
        Degenerate,
        "cannot happen",
    );
    Ok(())
}

#[test]
fn an_undefined_value_is_an_error() -> Result<()> {
    let table = confusion_matrix(&[0, 1], &[0, 0])?;
    assert_fails(table.outcomes(1)?.precision(), Degenerate, "no row is predicted positive");
    assert_fails(table.average(Average::Macro, Outcomes::precision), Degenerate, "classes()[1]");
    assert_fails(table.matthews(), Degenerate, "one class");
    assert_fails(kappa(&[3, 3], &[3, 3]), Degenerate, "one class");
    assert_fails(f1(&["no", "yes"], &["no", "yes"], "Yes"), Degenerate, "positive class");
    assert_fails(r_squared(&[0.1; 3], &[0.1, 0.2, 0.3]), Degenerate, "constant");
    assert_fails(log_loss(&[0, 1], &[0.5, 0.0], 1), Degenerate, "row 1");
    let all_called = weighted(&[0.1, 0.2, 0.7]).confusion_matrix(&[0, 1, 2], &[1, 1, 1])?;
    assert_fails(
        all_called.outcomes(1)?.negative_predictive_value(),
        Degenerate,
        "predicted negative",
    );
    Ok(())
}

#[test]
fn bad_input_is_named() {
    assert_fails(accuracy::<u8>(&[], &[]), Shape, "no rows");
    assert_fails(accuracy(&[1, 2], &[1]), Shape, "predicted");
    assert_fails(weighted(&[1.0, -1.0]).accuracy(&[1, 2], &[1, 2]), InvalidData, "weights[1]");
    assert_fails(
        weighted(&[1.0, 0.0]).mse(&[1.0, 2.0], &[1.0, f64::NAN]),
        InvalidData,
        "predicted[1]",
    );
    assert_fails(brier(&[0, 1], &[0.5, 1.5], 1), InvalidData, "probabilities[1]");
    assert_fails(multiclass_log_loss(&[0], &[[0.5, 0.4]], &[0, 1]), InvalidData, "row 0");
    assert_fails(multiclass_brier(&[2], &[[0.5, 0.5]], &[0, 1]), InvalidData, "truth[0]");
    assert_fails(f_beta(&[1], &[1], 1, f64::NAN), InvalidSetting, "beta");
}

#[test]
fn extreme_values_keep_their_digits() -> Result<()> {
    for unit in [1e-250, 1e250] {
        let (truth, predicted) = ([0.0, 4.0 * unit], [unit, 3.0 * unit]);
        assert_relative(
            &[rmse(&truth, &predicted)?, r_squared(&truth, &predicted)?],
            &[unit, 0.75],
            1e-14,
        );
        assert_close(weighted(&[unit, 3.0 * unit]).matthews(&[0, 1], &[0, 1])?, 1.0, 1e-14);
    }
    assert_fails(mse(&[1e250], &[0.0]), Numerical, "overflows");
    assert_relative(&[log_loss(&[0], &[1e-20], 1)?], &[1e-20], 1e-14);
    Ok(())
}
