//! How a solver ended.

use std::fmt;

use crate::{Error, ErrorKind, Result};

/// How an iterative fit ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    iterations: usize,
    converged: bool,
    certificate: Option<f64>,
    notes: Vec<String>,
}

impl Report {
    /// A report without a certificate or notes.
    pub fn new(iterations: usize, converged: bool) -> Self {
        Self { iterations, converged, certificate: None, notes: Vec::new() }
    }

    /// Adds the figure that was compared with the tolerance. One that is not finite is left out.
    #[must_use]
    pub fn with_certificate(mut self, certificate: f64) -> Self {
        self.certificate = certificate.is_finite().then_some(certificate);
        self
    }

    /// Adds something that the user should know.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The number of iterations taken.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// Whether the tolerance was met.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The final duality gap or optimality violation, free of the data's units.
    pub fn certificate(&self) -> Option<f64> {
        self.certificate
    }

    /// What the solver handled on the way, such as a component that emptied.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Turns a missed tolerance into an error that suggests the `remedy`, unless it is `allowed`.
    pub fn require_convergence(&self, allowed: bool, method: &str, remedy: &str) -> Result<()> {
        if self.converged || allowed {
            return Ok(());
        }
        let message = format!("{method} {self}; {remedy}, or set allow_unconverged(true)");
        Err(Error::new(ErrorKind::NotConverged, message))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.converged { "converged" } else { "did not converge" };
        write!(f, "{outcome} in {} iterations", self.iterations)?;
        if let Some(certificate) = self.certificate {
            write!(f, " (certificate {certificate:.1e})")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Report, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        iterations: usize,
        converged: bool,
        certificate: Option<f64>,
        notes: Vec<String>,
    }

    impl Report {
        fn to_wire(&self) -> V1 {
            let Self { iterations, converged, certificate, notes } = self.clone();
            V1 { iterations, converged, certificate, notes }
        }

        fn from_wire(V1 { iterations, converged, certificate, notes }: V1) -> Result<Self> {
            crate::check::finite("certificate", certificate.as_slice())?;
            Ok(Self { iterations, converged, certificate, notes })
        }
    }

    crate::saved_model!(Report as "Report", version 1 as V1);
}
