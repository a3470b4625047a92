//! When an installer creates each object, and how long the object stays.

use crate::text::yaml::Node;

/// When an object comes to exist. A pod can rely only on what is there when it is created.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Existing,
    /// With the rest of the input, which for Helm is the release.
    Install,
    Hook(Hook),
}

/// An object that Helm creates at certain events, apart from the release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hook {
    /// One bit for each [`Event`].
    events: u16,
    weight: i64,
    /// Its place among the hooks of an event, which run one at a time.
    turn: u32,
    /// Whether Helm leaves it in place once the event's hooks have succeeded.
    stays: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    Test,
    PreDelete,
    PostDelete,
}

const EVENTS: [(&str, Event); 10] = [
    ("pre-install", Event::PreInstall),
    ("post-install", Event::PostInstall),
    ("pre-upgrade", Event::PreUpgrade),
    ("post-upgrade", Event::PostUpgrade),
    ("pre-rollback", Event::PreRollback),
    ("post-rollback", Event::PostRollback),
    ("test", Event::Test),
    ("test-success", Event::Test),
    ("pre-delete", Event::PreDelete),
    ("post-delete", Event::PostDelete),
];

/// Helm's order for the kinds that matter here. Kinds that Helm does not know, such as an SCC, follow by name.
const KIND_ORDER: [&str; 12] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "StatefulSet",
    "Job",
    "CronJob",
];

/// A time at which a pod is created.
#[derive(Clone, Copy, Debug)]
pub struct Moment(When);

#[derive(Clone, Copy, Debug)]
enum When {
    BeforeInput,
    Installed,
    During(Event, u32),
}

impl Hook {
    fn runs_at(self, event: Event) -> bool {
        self.events & (1 << event as u16) != 0
    }

    /// Whether it has surely run by now. Nobody has to upgrade, roll back or test a release.
    fn has_run_before(self, when: When) -> bool {
        match when {
            When::BeforeInput | When::During(Event::PreInstall, _) => false,
            _ if self.runs_at(Event::PreInstall) => true,
            When::During(Event::PostInstall, _) => false,
            // The release's controllers keep trying, so a post-install hook is in time for their pods too.
            _ if self.runs_at(Event::PostInstall) => true,
            When::During(Event::PostUpgrade, _) => self.runs_at(Event::PreUpgrade),
            When::During(Event::PostRollback, _) => self.runs_at(Event::PreRollback),
            When::During(Event::PostDelete, _) => self.runs_at(Event::PreDelete),
            When::Installed | When::During(..) => false,
        }
    }
}

impl Stage {
    pub const HOOK: &str = "helm.sh/hook";
    pub const HOOK_WEIGHT: &str = "helm.sh/hook-weight";
    const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

    pub(crate) fn of(node: &Node) -> Self {
        let annotation = |key| node.text_at(&["metadata", "annotations", key]);
        let words = |list: String| Vec::from_iter(list.split(',').map(|word| word.trim().to_lowercase()));
        let Some(names) = annotation(Self::HOOK).map(words) else { return Self::Install };
        let bit = |name: &String| EVENTS.iter().find(|(known, _)| known == name).map(|(_, event)| 1 << *event as u16);
        Self::Hook(Hook {
            // Helm never creates an object that names an unknown event.
            events: names.iter().try_fold(0, |events, name| Some(events | bit(name)?)).unwrap_or(0),
            weight: annotation(Self::HOOK_WEIGHT).and_then(|weight| weight.parse().ok()).unwrap_or(0),
            turn: 0,
            stays: !annotation(Self::DELETE_POLICY).into_iter().flat_map(words).any(|word| word == "hook-succeeded"),
        })
    }

    /// What Helm sorts a hook by. None if the object is no hook.
    pub fn hook_order<'o>(self, name: &'o str, kind: &'o str) -> Option<impl Ord + use<'o>> {
        let Self::Hook(hook) = self else { return None };
        Some((hook.weight, name, KIND_ORDER.iter().position(|known| *known == kind).unwrap_or(usize::MAX), kind))
    }

    /// The stage of a hook that has this place in that order.
    pub fn in_turn(self, turn: usize) -> Self {
        match self {
            Self::Hook(hook) => Self::Hook(Hook { turn: turn.try_into().unwrap_or(u32::MAX), ..hook }),
            Self::Existing | Self::Install => self,
        }
    }

    /// Each time at which the pods of an object of this stage are created. There is at least one.
    pub fn moments(self) -> impl Iterator<Item = Moment> {
        let (once, hook) = match self {
            Self::Existing => (Some(When::BeforeInput), None),
            Self::Hook(hook) if hook.events != 0 => (None, Some(hook)),
            Self::Install | Self::Hook(_) => (Some(When::Installed), None),
        };
        let during = move |(_, event)| Some(When::During(event, hook.filter(|hook| hook.runs_at(event))?.turn));
        once.into_iter().chain(EVENTS.into_iter().filter_map(during)).map(Moment)
    }

    /// Whether an object of this stage exists at that moment.
    pub fn is_there_at(self, Moment(when): Moment) -> bool {
        match (self, when) {
            (Self::Existing, _) => true,
            (Self::Install, When::BeforeInput | When::During(Event::PreInstall | Event::PostDelete, _)) => false,
            (Self::Install, _) => true,
            (Self::Hook(hook), When::During(event, turn)) if hook.runs_at(event) && hook.turn <= turn => true,
            (Self::Hook(hook), _) => hook.stays && hook.has_run_before(when),
        }
    }

    /// When the RBAC that is granted to an object of this stage must be installed.
    pub fn grant_timing(self) -> GrantTiming {
        // An upgrade that brings the grant runs its pre-upgrade hooks before the grant is applied.
        let too_early_or_late = [Event::PreInstall, Event::PreUpgrade, Event::PostDelete];
        match self {
            Self::Hook(hook) if too_early_or_late.into_iter().any(|event| hook.runs_at(event)) => {
                GrantTiming::AsHook { weight: hook.weight.saturating_sub(1) }
            }
            _ => GrantTiming::WithRelease,
        }
    }
}

/// When a grant is installed. Of two timings, the lesser also serves the objects that need the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GrantTiming {
    /// Before everything that needs it. Helm leaves such a hook in place, even when it deletes the release.
    AsHook {
        weight: i64,
    },
    WithRelease,
}

impl GrantTiming {
    /// The annotations that make Helm install an object at this time.
    pub fn annotations(self) -> Vec<(&'static str, String)> {
        match self {
            Self::AsHook { weight } => {
                vec![(Stage::HOOK, "pre-install,pre-upgrade".into()), (Stage::HOOK_WEIGHT, weight.to_string())]
            }
            Self::WithRelease => Vec::new(),
        }
    }
}
