//! What a report says besides the objects.

use crate::model::Severity;
use crate::read::PassedOver;
use crate::text::Failure;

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
    /// The files that could not be read.
    pub failures: Vec<Failure>,
    pub passed_over: Vec<PassedOver>,
}

impl Context {
    pub fn new(failing: Severity) -> Self {
        let (shows_defaults, assumptions, config, unused_exceptions, failures, passed_over) = Default::default();
        Self { failing, shows_defaults, assumptions, config, unused_exceptions, failures, passed_over }
    }
}
