//! The number of threads changes no bit, and small fits do without them.

use std::process::Command;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use statlearn::{Axis, Compressed};

use crate::cases::Case;
use crate::subject::Check;
use crate::{agree, for_each_subject};

#[test]
fn one_two_and_seven_threads_give_the_same_bits() {
    let pools = [1, 2, 7].map(|count| ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    for_each_subject(Check::Always, |subject| {
        let is_quadratic = subject.exemptions.iter().any(|exempt| exempt.0 == Check::MillionRows);
        let (tall, wide) = (
            Case::new(subject.target, if is_quadratic { 1200 } else { 20_000 }, 12),
            Case::new(subject.target, 150, 400),
        );
        let sparse = Compressed::new(&tall.x, Axis::Columns)?;
        for (name, case, x) in [
            ("tall", &tall, (&tall.x).into()),
            ("wide", &wide, (&wide.x).into()),
            ("sparse", &tall, (&sparse).into()),
        ] {
            if name != "tall" && !subject.takes_sparse {
                continue;
            }
            let [one, two, seven] = pools
                .each_ref()
                .map(|pool| pool.install(|| case.figures_of(subject, case.data().with_x(x))));
            // Some methods have no answer for wide or sparse data, but must then agree on that.
            crate::require(one.is_ok() || name != "tall", || format!("{one:?}"))?;
            crate::require(one == two && one == seven, || format!("{name} data differ"))?;
        }
        Ok(())
    });
}

#[test]
fn fits_run_inside_the_callers_own_tasks() {
    for_each_subject(Check::Always, |subject| {
        let case = Case::new(subject.target, 600, 6);
        let (alone, nested): (_, Vec<_>) = (
            case.figures(subject)?,
            (0..4).into_par_iter().map(|_| case.figures(subject)).collect(),
        );
        nested.into_iter().try_for_each(|figures| agree("nested", &figures?, &alone, 0.0))
    });
}

#[test]
fn small_fits_start_no_threads() {
    // Other tests start the global pool, so this one needs a process of its own.
    const ALONE: &str = "STATLEARN_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut test = Command::new(std::env::current_exe().unwrap());
        let run = test
            .args(["--exact", "threads::small_fits_start_no_threads"])
            .env(ALONE, "")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&run.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    for_each_subject(Check::SmallOnOneThread, |subject| {
        Ok(Case::new(subject.target, 60, 4).figures(subject).map(drop)?)
    });
    assert!(ThreadPoolBuilder::new().build_global().is_ok(), "a fit of 60 rows started the pool");
}
