//! Whom a container runs as under a profile.

use super::ranges::NamespaceIds;
use crate::model::pod::Pod;
use crate::model::profile::{IdRule, Profile};
use crate::model::spec::Container;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RunsAs {
    Written(i64),
    /// None where the namespace's range is unknown.
    Assigned(Option<i64>),
    ImageUser {
        must_be_non_root: bool,
    },
}

impl RunsAs {
    pub fn of<'p>(pod: Pod<'p>, container: &'p Container<'p>, profile: &Profile<'_>, namespace: &NamespaceIds) -> Self {
        match (pod.uid_of(container), profile.run_as_user) {
            (Some(uid), _) => Self::Written(uid),
            (None, IdRule::MustRunAs(ids)) => Self::Assigned(namespace.allowed(ids).assigned()),
            (None, rule) => {
                let written = pod.effective(container, |security| security.run_as_non_root);
                Self::ImageUser { must_be_non_root: written.unwrap_or(matches!(rule, IdRule::MustRunAsNonRoot)) }
            }
        }
    }
}
