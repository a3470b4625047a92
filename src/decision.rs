//! A verdict in words. The module's response and every report of the command are built from this.

use std::fmt::{self, Display};

use crate::cure::Cure;
use crate::json::{Edit, Path, Value};
use crate::model::ids::IdRange;
use crate::model::rule::Rule;
use crate::text::Shown;

/// One thing that is wrong, at the place where it is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    pub path: Path,
    /// Reads on from the path: `is 65534; allowed: 1000-1999`.
    pub problem: String,
    /// The name of the container that the field is in, where the problem does not tell.
    pub container: Option<String>,
    /// The value at the path, where one value is the cause.
    pub found: Option<Value>,
    /// What the profile would accept there.
    pub allowed: Option<Allowed>,
    /// Where it is not in the object: which of the other places that the host keeps for it.
    pub exhibit: Option<usize>,
}

/// What may stand in place of a refused value.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    /// An ID in one of these ranges.
    Ids(Vec<IdRange>),
    /// An ID from the namespace's range, which is not known yet.
    NamespaceIds,
    /// The namespace's SELinux level, which is not known yet.
    NamespaceLevel,
    AnyIdButRoot,
    /// One of these values. With none, the field must be left out.
    OneOf(Vec<Value>),
}

impl Finding {
    pub fn new(rule: Rule, path: Path, problem: impl Into<String>) -> Self {
        Self { rule, path, problem: problem.into(), container: None, found: None, allowed: None, exhibit: None }
    }

    /// The path and the problem as one sentence.
    pub fn message(&self) -> String {
        let Self { path, problem, container, .. } = self;
        let container = container.as_ref().map(|name| format!(" (container {})", Shown(name))).unwrap_or_default();
        if path.steps().is_empty() { format!("{problem}{container}") } else { format!("{path} {problem}{container}") }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.rule, self.message())
    }
}

/// What becomes of the object because of one report.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Refused,
    Warned,
    /// Worth knowing, and no fault. Admission itself never says this.
    Noted,
    /// An answer was due and could not be given, so the object must not pass. Admission itself never says this.
    Unanswered,
    Repaired(Vec<Edit>),
}

/// Findings that share a cause and its ways out. A host may know further cures.
#[derive(Clone, Debug, PartialEq)]
pub struct Report<C = Cure> {
    pub outcome: Outcome,
    pub headline: String,
    pub findings: Vec<Finding>,
    /// How many more findings there were than a report holds.
    pub unlisted: usize,
    pub notes: Vec<String>,
    /// The best first.
    pub cures: Vec<C>,
}

/// Past this, the findings of a report are counted and not worded.
pub const MAX_FINDINGS: usize = 200;

impl<C: From<Cure>> Report<C> {
    pub fn new(outcome: Outcome, headline: String, findings: Vec<Finding>) -> Self {
        Self { outcome, headline, findings, unlisted: 0, notes: Vec::new(), cures: Vec::new() }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn cure(mut self, cure: impl Into<C>) -> Self {
        self.cures.push(cure.into());
        self
    }

    pub fn advice(self, text: impl Into<String>) -> Self {
        self.cure(Cure::Advice(text.into()))
    }

    pub fn repairs(&self) -> &[Edit] {
        match &self.outcome {
            Outcome::Repaired(edits) => edits,
            Outcome::Refused | Outcome::Warned | Outcome::Noted | Outcome::Unanswered => &[],
        }
    }
}

/// The profile that admits a pod.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub profile: String,
    pub reason: String,
    /// Where the pod's spec is in its object.
    pub spec: Path,
    /// What the profile fills in. Where the namespace's range is unknown, an example stands in for it.
    pub defaults: Vec<Edit>,
    pub is_range_known: bool,
}

/// Everything that was found about one request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub reports: Vec<Report>,
    /// What admission writes besides repairs: a Pod's defaults, a Namespace's range, our annotations.
    pub defaults: Vec<Edit>,
    /// One for each pod that is admitted, as it is or after the proposed repairs, if the options ask for them.
    pub choices: Vec<Choice>,
    /// What the action `repair` would change, if the options ask for it.
    pub proposed_repairs: Vec<Edit>,
    /// Whether the object is refused, and would not be after the proposed repairs.
    pub is_repairable: bool,
}

impl Decision {
    pub fn is_refused(&self) -> bool {
        self.reports.iter().any(|report| report.outcome == Outcome::Refused)
    }

    pub fn repairs(&self) -> impl Iterator<Item = &Edit> {
        self.reports.iter().flat_map(Report::repairs)
    }

    /// Every edit, in the order of application: a default may fill the place of a removed value.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.repairs().chain(&self.defaults)
    }
}
