//! The one error type.

use std::fmt::{self, Display};
use std::sync::Arc;

/// The result of anything in statlearn that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs to match on. The [`Error`]'s message says where and what to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting is out of range, or contradicts another.
    InvalidSetting,
    /// A value in the data is not allowed: NaN, a negative weight, a count below zero.
    InvalidData,
    /// The input is empty, or its lengths do not match.
    Shape,
    /// The method cannot honour part of the input, such as sparse features or offsets.
    Unsupported,
    /// These data do not define the result: one class, too few distinct points, no variance.
    Degenerate,
    /// The classes are separated, so the likelihood has no maximum.
    Separation,
    /// The solver stopped before it met its tolerance.
    NotConverged,
    /// The result overflows, or cannot be computed accurately.
    Numerical,
    /// The job needs more memory than there is, or passes a stated limit.
    TooLarge,
    /// The progress callback asked to stop.
    Cancelled,
    /// A data file is malformed or ambiguous.
    Parse,
    /// A file could not be read or written.
    Io,
    /// A saved model is damaged, of another type, or from a newer release.
    SavedModel,
    /// Your own code failed, and gave its error to [`Error::other`].
    Other,
}

/// An error with a [`kind`](Error::kind), and a message that names the cause and the remedy.
///
/// ```
/// use statlearn_core::{ErrorKind, Features};
///
/// let error = Features::from(&[[1.0, f64::NAN]]).check_finite().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidData);
/// assert!(error.to_string().contains("row 0, column 1"));
/// ```
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    own: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), own: None }
    }

    /// Carries an error of your own out of a scorer, an estimator or any other code that statlearn
    /// calls. [`downcast_ref`](Self::downcast_ref) gives it back.
    ///
    /// ```
    /// use std::num::ParseFloatError;
    /// use statlearn_core::Error;
    ///
    /// let error = "cheap".parse::<f64>().map_err(Error::other).unwrap_err();
    /// assert!(error.within("fold 2").downcast_ref::<ParseFloatError>().is_some());
    /// ```
    #[cold]
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let error = error.into();
        Self { kind: ErrorKind::Other, message: error.to_string(), own: Some(error.into()) }
    }

    /// The error that [`other`](Self::other) was given, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.own.as_deref()?.downcast_ref()
    }

    /// The error for a setting that is not what it `must_be`.
    #[cold]
    pub fn setting(name: &str, value: impl Display, must_be: impl Display) -> Self {
        Self::new(ErrorKind::InvalidSetting, format!("{name} must be {must_be}, but is {value}"))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, with the place where it happened, such as a fold, before its message.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Errors are equal if their kinds and their messages are.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message == other.message
    }
}

impl Eq for Error {}

// The carried error is only ever read, so a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

/// The message is not escaped, since this is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}
