//! A verdict in words. The module's response and every report of the command are built from this.

use std::fmt::{self, Display};

use crate::json::{Edit, Path, Value};
use crate::model::grant::Grant;
use crate::model::ids::IdRange;
use crate::model::rule::Rule;
use crate::model::scc::Scc;

/// One thing that is wrong, at the place where it is written.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    pub path: Path,
    /// Reads on from the path: `is 65534; allowed: 1000-1999`.
    pub problem: String,
    /// The value at the path, where one value is the cause.
    pub found: Option<Value>,
    /// What the profile would accept there.
    pub allowed: Option<Allowed>,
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
        Self { rule, path, problem: problem.into(), found: None, allowed: None }
    }

    /// The path and the problem as one sentence.
    pub fn message(&self) -> String {
        if self.path.steps().is_empty() { self.problem.clone() } else { format!("{} {}", self.path, self.problem) }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.rule, self.message())
    }
}

/// One way out. Its text starts in lower case, so that it can follow "To fix it," or "or".
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    Change(String),
    /// `hostUsers: false`, with which the pod keeps its IDs.
    UserNamespace(String),
    /// These edits, which take away IDs that existing data may belong to.
    RemoveDespiteData(String, Vec<Edit>),
    /// RBAC with which the object passes as it is.
    Grant(String, Vec<Grant>),
    /// RBAC that is enough only together with the change in the text.
    ChangeAndGrant(String, Vec<Grant>),
    /// An SCC that does not exist yet, with which the object passes as it is.
    NewScc(String, Box<NewScc>),
    /// A change of one key in an SCC that the pod may use already.
    WiderScc(String, SccKey),
}

/// An SCC that is written for one pod, and the grant that lets the pod use it.
#[derive(Clone, Debug, PartialEq)]
pub struct NewScc {
    pub scc: Scc,
    pub grant: Grant,
    /// The policy reads no SCCs from this cluster, so the SCC goes into `pods.profiles`.
    pub is_for_settings: bool,
    /// A root container would lose capabilities that it has on plain Kubernetes, and may rely on.
    pub takes_capabilities_from_root: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SccKey {
    pub scc: String,
    pub key: &'static str,
}

impl Remedy {
    pub fn text(&self) -> &str {
        let (Self::Change(text)
        | Self::UserNamespace(text)
        | Self::RemoveDespiteData(text, _)
        | Self::Grant(text, _)
        | Self::ChangeAndGrant(text, _)
        | Self::NewScc(text, _)
        | Self::WiderScc(text, _)) = self;
        text
    }

    pub fn text_mut(&mut self) -> &mut String {
        let (Self::Change(text)
        | Self::UserNamespace(text)
        | Self::RemoveDespiteData(text, _)
        | Self::Grant(text, _)
        | Self::ChangeAndGrant(text, _)
        | Self::NewScc(text, _)
        | Self::WiderScc(text, _)) = self;
        text
    }

    pub fn grants(&self) -> &[Grant] {
        match self {
            Self::Change(_) | Self::UserNamespace(_) | Self::RemoveDespiteData(..) | Self::WiderScc(..) => &[],
            Self::Grant(_, grants) | Self::ChangeAndGrant(_, grants) => grants,
            Self::NewScc(_, new) => std::slice::from_ref(&new.grant),
        }
    }

    /// Whether applying its objects is all that it takes.
    pub fn needs_no_edit(&self) -> bool {
        matches!(self, Self::Grant(..) | Self::NewScc(..))
    }
}

/// What becomes of the object because of one report.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Refused,
    Warned,
    /// An answer was due and could not be given, so the object must not pass. Admission itself never says this.
    Unanswered,
    Repaired(Vec<Edit>),
}

/// Findings that share a cause and its ways out.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub outcome: Outcome,
    pub headline: String,
    pub findings: Vec<Finding>,
    /// How many more findings there were than a report holds.
    pub unlisted: usize,
    pub notes: Vec<String>,
    /// The best first.
    pub remedies: Vec<Remedy>,
}

impl Report {
    /// Past this, findings are counted and not worded.
    pub const MAX_FINDINGS: usize = 200;

    pub fn new(outcome: Outcome, headline: String, findings: Vec<Finding>) -> Self {
        Self { outcome, headline, findings, unlisted: 0, notes: Vec::new(), remedies: Vec::new() }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    pub fn advice(self, text: impl Into<String>) -> Self {
        self.remedy(Remedy::Change(text.into()))
    }

    pub fn repairs(&self) -> &[Edit] {
        match &self.outcome {
            Outcome::Repaired(edits) => edits,
            Outcome::Refused | Outcome::Warned | Outcome::Unanswered => &[],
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
