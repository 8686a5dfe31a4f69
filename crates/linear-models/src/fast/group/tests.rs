//! Forces each route, and compares it with plain proximal Newton on all columns.

use statlearn_core::{Axis, Compressed, Features, Monitor};

use super::path::GroupPath;
use crate::objective::family::Family;
use crate::objective::group_lasso::GroupPenalty;
use crate::settings::Stopping;
use crate::solvers::path::grid::Grid;
use crate::solvers::penalized;
use crate::solvers::proximal_newton::Composite;
use crate::testing::{Sample, assert_close};

const LAMBDA: f64 = 0.03;
const SIZE: usize = 3;

#[test]
fn every_route_agrees_with_the_plain_method() {
    let stopping = Stopping { tolerance: 1e-7, ..Stopping::DESCENT };
    let monitor = Monitor::default();
    let grid = Grid::of(&Vec::from_iter((0..20).rev().map(|step| LAMBDA * 1.1_f64.powi(step))));
    let groups = Vec::from_iter((0..20).map(|group| SIZE * group..SIZE * (group + 1)));
    for family in [Family::gaussian(), Family::binomial()] {
        let sample = Sample::new(family, 100, SIZE * groups.len());
        let loss = &sample.loss;
        let mut penalty = GroupPenalty::default();
        groups.iter().for_each(|group| penalty.push(group.len()));
        penalty.lambda = LAMBDA * loss.total_weight();
        let objective = Composite { loss, penalty: &penalty };
        let expected = penalized::fit(sample.x(), &objective, true, stopping, monitor).unwrap();
        assert!(expected.slopes.contains(&0.0) && expected.slopes[0] != 0.0);

        let sparse = Compressed::new(sample.x(), Axis::Columns).unwrap();
        for x in [sample.x(), Features::from(&sparse)] {
            let path = GroupPath { x, loss, groups: &groups, intercept: true, stopping, monitor };
            let mut found = vec![path.by_rows(&grid, |_| true), path.by_rows(&grid, |_| false)];
            found.extend(loss.is_squared().then(|| path.by_moments(&grid)));
            for path in found {
                assert_close(&path.unwrap().coefficients(19).slopes, &expected.slopes, 1e-5);
            }
        }
    }
}
