//! Metrics and curves of scores, where a higher score means more likely positive.

mod auc;
mod binormal;
mod calibration;
mod delong;
mod grid;
mod members;
mod ranked;
mod roc;

pub use auc::{AucAverage, auc, multiclass_auc};
pub use binormal::{Binormal, binormal};
pub use calibration::{Bin, Binning, Calibration, calibration};
pub use delong::{AucComparison, AucEstimate, delong, delong_test};
pub(crate) use members::Members;
pub use roc::{Det, EqualError, OperatingPoint, PrecisionRecall, Roc, average_precision, roc};
