use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use statlearn_data::samples;
use statlearn_evaluation::ErrorKind::*;
use statlearn_evaluation::*;
use statlearn_kernels_svm::Svc;
use statlearn_linear_models::{Logistic, Ols, Ridge};
use statlearn_tests::{assert_all_close, assert_close};

use crate::assert_fails;

fn count_in(rows: &[usize], labels: &[usize], class: usize) -> usize {
    rows.iter().filter(|&&row| labels[row] == class).count()
}

#[test]
fn each_row_is_held_out_once_in_each_repeat() -> Result<()> {
    let labels: Vec<usize> = (0..23).map(|row| row * row % 7).collect();
    let folds = KFold::new(3).seed(5).repeats(2);
    for splits in [folds.split(23)?, folds.stratified(&labels)?, folds.grouped(&labels)?] {
        let all: Vec<Split> = splits.iter().collect();
        for repeat in all.chunks(3) {
            let mut held_out: Vec<usize> =
                repeat.iter().flat_map(|split| split.test.clone()).collect();
            held_out.sort_unstable();
            assert_eq!(held_out, (0..23).collect::<Vec<_>>());
        }
        assert!(all.iter().all(|split| split.train.len() + split.test.len() == 23));
    }
    for splits in [folds.grouped(&labels)?, HoldOut::new(0.3).repeats(5).grouped(&labels)?] {
        assert!(splits.iter().all(|split| split.test.iter().all(|&row| count_in(
            &split.train,
            &labels,
            labels[row]
        ) == 0)));
    }
    assert_eq!(LeaveOneOut::new().split(1_000_000)?.get(7).unwrap().test, [7]);
    Ok(())
}

#[test]
fn stratified_splits_are_even() -> Result<()> {
    let labels = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2];
    for seed in 0..20 {
        for split in KFold::new(3).seed(seed).stratified(&labels)?.iter() {
            assert!(
                split.test.len() == 4
                    && (0..3).all(|class| count_in(&split.test, &labels, class) > 0)
            );
        }
        let held_out = HoldOut::new(0.25).seed(seed).stratified(&labels)?.get(0).unwrap().test;
        let drawn = Bootstrap::new(1).seed(seed).stratified(&labels)?.get(0).unwrap().train;
        assert!((0..3).all(|class| count_in(&held_out, &labels, class) == 1
            && count_in(&drawn, &labels, class) == 4));
    }
    assert_fails(KFold::new(1).split(9), InvalidSetting, "folds");
    assert_fails(KFold::new(5).split(4), Shape, "4 rows");
    assert_fails(HoldOut::new(f64::NAN).split(4), InvalidSetting, "share");
    Ok(())
}

#[test]
fn k_folds_vary_less_than_one_split() -> Result<()> {
    let diabetes = samples::diabetes();
    let spread = |splits: &dyn Fn(u64) -> Result<Splits>| {
        let estimate = |seed| {
            cross_validate(&Ols::new(), diabetes.data(), &splits(seed)?, |model, test| {
                mse(test.y(), &model.predict(test.x())?)
            })
        };
        Scores::new((0..30).map(|seed| Ok(estimate(seed)?.mean())).collect::<Result<_>>()?)?
            .standard_deviation()
    };
    assert!(
        spread(&|seed| KFold::new(5).seed(seed).split(442))?
            < spread(&|seed| HoldOut::new(0.2).seed(seed).split(442))? / 3.0
    );
    Ok(())
}

#[test]
fn out_of_fold_predictions_return_to_their_rows() -> Result<()> {
    // Leaving out one of three points, the line passes through the other two.
    let data = Data::new(&[[0.0], [1.0], [2.0]], &[0.0, 1.0, 4.0]);
    assert_all_close(
        &cross_predict(&Ols::new(), data, &Splits::from_folds(&[2, 0, 1])?)?,
        &[-2.0, 2.0, 2.0],
        1e-12,
    );
    assert_fails(
        cross_predict(&Ols::new(), data, &HoldOut::new(0.3).split(3)?),
        InvalidSetting,
        "exactly once",
    );

    // Each fold holds out a whole species, which its model therefore rules out.
    let iris = samples::iris();
    let probabilities =
        cross_probabilities(&Logistic::new().l2(1.0), iris.data(), &Splits::from_folds(&iris.y)?)?;
    for row in 0..150 {
        assert_eq!(probabilities[(row, row / 50)], 0.0);
        assert_close(probabilities.row(row).sum(), 1.0, 1e-12);
    }
    Ok(())
}

#[test]
fn grid_search_keeps_the_best_of_its_cross_validations() -> Result<()> {
    let (diabetes, splits) = (samples::diabetes(), KFold::new(4).split(442)?);
    let search = GridSearch::minimize([1e7, 1.0, 1e5]).fit(
        |&penalty| Ridge::new(penalty),
        diabetes.data(),
        &splits,
        |model, test| mse(test.y(), &model.predict(test.x())?),
    )?;
    let alone = cross_validate(&Ridge::new(1.0), diabetes.data(), &splits, |model, test| {
        mse(test.y(), &model.predict(test.x())?)
    })?;
    assert_eq!((*search.best(), search.best_scores()), (1.0, &alone));
    assert_eq!(
        search.model().coefficients(),
        Ridge::new(1.0).fit_with(diabetes.data())?.coefficients()
    );
    Ok(())
}

#[test]
fn folds_report_progress_and_name_a_failure() -> Result<()> {
    let x = [[0.0], [1.0], [2.0], [3.0]];
    let run = |data: Data<'_, u8>| {
        cross_validate(&Svc::new(), data, &LeaveOneOut::new().split(4)?, |_, _| Ok(1.0))
    };
    assert_fails(run(Data::new(&x, &[0, 0, 1, 0])), Degenerate, "fold 2: y has only one class");
    assert_fails(
        run(Data::new(&[[0.0], [1.0], [2.0], [f64::NAN]], &[0, 1, 0, 1])),
        InvalidData,
        "row 3",
    );

    let most = AtomicUsize::new(0);
    let watch = |progress: Progress| {
        assert_eq!((progress.stage, progress.total), ("fold", Some(4)));
        most.fetch_max(progress.done, Relaxed);
        ControlFlow::Continue(())
    };
    run(Data::new(&x, &[0, 1, 0, 1]).progress(&watch))?;
    assert_eq!(most.load(Relaxed), 4);
    let stop = |progress: Progress| {
        if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_fails(run(Data::new(&x, &[0, 1, 0, 1]).progress(&stop)), Cancelled, "fold");
    Ok(())
}

/// Predicts nothing, so that the score is a mean over the held-out rows.
struct Nothing;

impl Fit<f64> for Nothing {
    type Model = ();

    fn fit_with(&self, _: Data<'_, f64>) -> Result<()> {
        Ok(())
    }
}

#[test]
fn more_repeats_do_not_shrink_the_standard_error() -> Result<()> {
    // The mean of 400 values of ±1 has the standard error 1/√399.
    let y: Vec<f64> = (0..400).map(|row| if row % 2 == 0 { 1.0 } else { -1.0 }).collect();
    let data = Data::new(Features::column(&y), &y);
    let mean =
        |_: &(), test: Data<'_, f64>| Ok(test.y().iter().sum::<f64>() / test.n_rows() as f64);
    let scores = |splits: Splits| cross_validate(&Nothing, data, &splits, mean);
    let exact = 399.0_f64.sqrt().recip();
    assert_close(scores(LeaveOneOut::new().split(400)?)?.standard_error()?, exact, 1e-14);
    let repeated = KFold::new(5).repeats(200).split(400)?;
    let searched = GridSearch::minimize([()]).fit(|()| Nothing, data, &repeated, mean)?;
    assert_close(searched.best_scores().standard_error()?, exact, 0.004);
    for splits in [repeated, HoldOut::new(0.3).repeats(1000).split(400)?] {
        assert_close(scores(splits)?.standard_error()?, exact, 0.004);
    }

    let folds = scores(KFold::new(5).split(400)?)?;
    assert_close(folds.standard_error()?, folds.standard_deviation()? / 5.0_f64.sqrt(), 1e-15);
    let bootstrap = scores(Bootstrap::new(1000).split(400)?)?;
    assert_eq!(bootstrap.standard_error()?, bootstrap.standard_deviation()?);
    assert!(format!("{bootstrap:.2}").ends_with("± 0.07"));

    let bare = Scores::new(vec![0.8, 1.0])?;
    assert_fails(bare.standard_error(), Degenerate, "of_splits");
    assert_eq!(format!("{bare:.2}"), "0.90 (standard deviation 0.14)");
    Ok(())
}
