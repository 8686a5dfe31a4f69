//! Metrics of predicted labels and probabilities.

mod confusion;
mod diagnostic;
mod outcomes;
mod probabilities;
mod report;

pub use confusion::{Average, ConfusionMatrix, accuracy, balanced_accuracy, confusion_matrix};
pub use confusion::{f_beta, f1, kappa, matthews};
pub use diagnostic::DiagnosticTest;
pub use outcomes::{Outcomes, confusion_at};
pub use probabilities::{brier, log_loss, multiclass_brier, multiclass_log_loss};
pub use report::ClassReport;
