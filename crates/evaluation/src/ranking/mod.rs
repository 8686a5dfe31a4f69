//! Metrics and curves of scores, where a higher score means more likely positive.

mod auc;
mod binormal;
mod calibration;
mod delong;
mod roc;
mod two_classes;

pub use auc::{AucAverage, auc, multiclass_auc};
pub use binormal::{Binormal, binormal};
pub use calibration::{Bin, Binning, Calibration, calibration};
pub use delong::{AucComparison, AucEstimate, delong, delong_test};
pub use roc::{Det, EqualError, OperatingPoint, PrecisionRecall, Roc, average_precision, roc};
