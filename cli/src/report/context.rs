//! What a report says besides the objects.

use crate::model::Severity;
use crate::read::PassedOver;
use crate::text::Failure;

/// How much the text report says.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Detail {
    /// The cause, the best cure and what it costs.
    #[default]
    Brief,
    Verbose,
}

impl Detail {
    pub(super) fn pick<T>(self, brief: T, verbose: T) -> T {
        if self == Self::Brief { brief } else { verbose }
    }
}

pub struct Context {
    pub detail: Detail,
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
    /// The files that define the same objects, and so are judged apart.
    pub rivals: Vec<String>,
    /// The files that could not be read.
    pub failures: Vec<Failure>,
    pub passed_over: Vec<PassedOver>,
}

impl Context {
    pub fn new(failing: Severity) -> Self {
        let (detail, shows_defaults, assumptions, config, unused_exceptions, rivals, failures, passed_over) =
            Default::default();
        Self { failing, detail, shows_defaults, assumptions, config, unused_exceptions, rivals, failures, passed_over }
    }
}
