//! Fits report their progress, and stop when they are told to.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use statlearn::{ErrorKind, Progress};

use crate::cases::Case;
use crate::subject::Check;
use crate::{for_each_subject, refused, require};

#[test]
fn a_fit_can_be_cancelled_at_its_start_and_half_way() {
    for_each_subject(Check::Progress, |subject| {
        let case = Case::new(subject.target, 900, 6);
        let fit_until = |last: usize| {
            let calls = AtomicUsize::new(0);
            let count = |_: Progress| {
                if calls.fetch_add(1, Ordering::Relaxed) < last {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            (subject.fit(case.data().progress(&count)), calls.into_inner())
        };
        let (outcome, calls) = fit_until(usize::MAX);
        outcome?;
        require(calls > 0, || "it reported no progress".into())?;
        [0, calls / 2].into_iter().try_for_each(|last| {
            refused("a cancelled fit", fit_until(last).0, ErrorKind::Cancelled, "cancelled")
        })
    });
}
