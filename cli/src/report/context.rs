//! What a report says besides the objects.

use super::diagnostic::Severity;

pub struct Context {
    /// The least severity that fails the command.
    pub failing: Severity,
    /// Whether to show what the SCCs fill in.
    pub shows_defaults: bool,
    /// What had to be assumed about the cluster, as sentences.
    pub assumptions: Vec<String>,
    /// The name of the configuration file that was used.
    pub config: Option<String>,
    /// A sentence for each exception that matched nothing.
    pub unused_exceptions: Vec<String>,
}

impl Context {
    pub fn new(failing: Severity) -> Self {
        Self { failing, shows_defaults: false, assumptions: Vec::new(), config: None, unused_exceptions: Vec::new() }
    }
}
