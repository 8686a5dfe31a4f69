//! Errors on their way between statlearn and the engine.

use datafusion::error::DataFusionError;
use statlearn::{Error, ErrorKind};

/// What a scheduler says of a function that it lacks, and of a plan that an executor cannot decode.
const UNKNOWN_TO_SCHEDULER: &str = "is not provided for aggregate function statlearn_";
const UNKNOWN_TO_EXECUTOR: &str = "task was rejected by executor";

pub(crate) fn for_engine(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub(crate) fn of_engine(error: DataFusionError) -> Error {
    let message = error.to_string();
    if message.contains(UNKNOWN_TO_SCHEDULER) || message.contains(UNKNOWN_TO_EXECUTOR) {
        let message = format!(
            "the cluster lacks statlearn's functions; run statlearn-scheduler and statlearn-executor in \
             place of Ballista's own programs ({message})"
        );
        return Error::new(ErrorKind::Unsupported, message);
    }
    Error::other(error).within("the query failed")
}
