//! A model keeps the names of its features, in memory and in files.

use statlearn::{ErrorKind, Features, Names};

use crate::cases::Case;
use crate::subject::{Check, Outcome};
use crate::{agree, for_each_subject, refused};

#[test]
fn columns_in_another_order_are_refused_and_errors_name_the_column() {
    let names = Names::new(["a", "b", "c", "d"]);
    let swapped = Names::new(["a", "c", "b", "d"]);
    for_each_subject(Check::Always, |subject| {
        // Moments are sums for a fit, and take no new rows by themselves.
        if subject.name == "Moments" {
            return Ok(());
        }
        let mut case = Case::small(subject.target);
        let data = case.data().with_x(Features::from(&case.x).names(&names));
        let Outcome::Model(model) = subject.fit(data)? else { return Ok(()) };
        let loaded = model.load_bytes(&model.to_bytes()?)?;
        for model in [model, loaded].iter().filter(|model| model.takes_rows()) {
            let probe = Features::from(&case.probe);
            agree("names", &model.apply(probe.names(&names))?, &model.apply(probe)?, 0.0)?;
            let outcome = model.apply(probe.names(&swapped));
            refused("swapped columns", outcome, ErrorKind::Shape, "column 1 of x is \"c\"")?;
        }
        case.x[(5, 2)] = f64::NAN;
        let outcome = subject.fit(case.data().with_x(Features::from(&case.x).names(&names)));
        refused("NaN", outcome, ErrorKind::InvalidData, "row 5, column 2 (\"c\")")
    });
}
