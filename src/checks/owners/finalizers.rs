//! `owners.finalizers`: who may remove which finalizer.

use crate::checks::context::Context;
use crate::model::access::{Access, Permission};
use crate::model::grant::Grant;
use crate::model::object::Object;
use crate::settings::{Action, ProtectedFinalizer};
use crate::verdict::owners::OwnerMatter;
use crate::verdict::{Matter, Verdict};

pub(super) fn check(context: &Context<'_>, action: Action) -> Verdict {
    let request = context.request;
    let Some(old) = &request.old_object else { return Verdict::default() };
    let protected = &context.settings.owners.finalizers;
    let has = |object: &Object<'_>, name: &str| object.metadata.finalizers.iter().any(|finalizer| finalizer == name);
    let is_own = |name: &str| protected.iter().any(|entry| entry.name == name && entry.belongs_to(&request.user));
    let removed: Vec<_> = protected
        .iter()
        .filter(|entry| has(old, &entry.name) && !has(&request.object, &entry.name) && !is_own(&entry.name))
        .collect();
    if removed.is_empty() || context.options.is_object_stored {
        return Verdict::default();
    }
    let namespace = if request.kind.is_namespace() { "" } else { request.namespace.as_ref() };
    let permission = Permission::update_finalizers(&request.resource.group, &request.resource.plural, namespace);
    let objecting = |access: Access| {
        let with_owners =
            |entry: &ProtectedFinalizer| (entry.name.clone(), [entry.users.as_slice(), &entry.groups].concat());
        let (removed, grant) = (removed.into_iter().map(with_owners).collect(), Grant::answering(&access));
        Verdict::of(action.on_violation(), Matter::Owner(OwnerMatter::ProtectedFinalizers { removed, grant }))
    };
    let denied = context.denies(&request.user, permission, &request.name, context.freshness(action));
    // No cluster enforces this for us, so a failed look-up counts on either platform.
    context.settled(denied.map(|denied| denied.map(objecting).unwrap_or_default()), action.on_violation())
}
