//! Tells the claims whose data belongs to the namespace's IDs from those that were filled under others.
//!
//! A claim that starts empty while the policy enforces gets a mark. Any other may hold data of IDs that we never saw.

use super::case::Case;
use super::namespace::{read_namespace, with_default_range};
use super::runs_as::RunsAs;
use super::selection::Selection;
use crate::checks::context::Context;
use crate::json::{Edit, Path, Selector, read_struct};
use crate::lookup::{Cause, Freshness, Lookup, LookupError, Source};
use crate::model::claim::{ANY_RANGE, Claim, RANGE_MARK, starts_filled};
use crate::model::ids::IdRange;
use crate::model::object::Object;
use crate::model::pod::Pod;
use crate::model::profile::Profile;
use crate::model::spec::Volume;
use crate::settings::{Action, Phase};
use crate::verdict::Verdict;

/// Each takes a round trip.
const MOST_CLAIMS: usize = 128;

#[derive(Default)]
struct Mounted {
    name: String,
    is_read_only: bool,
}
read_struct!(Mounted { "claimName" => name, "readOnly" => is_read_only });

/// The verdict on a claim itself.
pub(super) fn mark(context: &Context<'_>, action: Action) -> Verdict {
    let claim = &context.request.object;
    let is_new = context.request.old_object.is_none() && claim.metadata.annotations.get(RANGE_MARK).is_none();
    let is_ours_to_mark = context.options.makes_ids_last && context.may_patch() && action.enforces() && is_new;
    if !is_ours_to_mark || is_filled(claim) {
        return Verdict::default();
    }
    // The claim is empty whatever the range is, so a failed look-up need not hold it up.
    let range = read_namespace(context).ok().and_then(|it| with_default_range(context, it.ranges).uids);
    let mark = Edit::set(Path::annotation(RANGE_MARK), range.as_deref().unwrap_or(ANY_RANGE).into());
    Verdict { defaults: vec![mark], ..Verdict::default() }
}

/// The validating phase must accept whatever the mutating one chose.
pub(super) fn are_guarded(context: &Context<'_>, pod: Pod<'_>) -> bool {
    context.options.makes_ids_last && context.settings.phase == Phase::Mutating && pod.has_claim()
}

/// The first claim that the pod may write to, and that lacks the mark of the namespace's range.
pub(super) fn first_unmarked(selection: &Selection<'_>, case: Case<'_>) -> Lookup<Option<String>> {
    let context = selection.context;
    if !are_guarded(context, case.pod) {
        return Ok(None);
    }
    let is_this_range = |range: IdRange| selection.namespace.level().is_none() || selection.namespace.holds(range.min);
    for (count, (name, until_made)) in of_pod(context, case.pod).enumerate() {
        if count >= MOST_CLAIMS {
            return Err(LookupError::new(Source::Claims, "objects", Cause::TooMany(MOST_CLAIMS)));
        }
        let is_unmarked = |freshness| {
            let claim = context.cluster.claim(&context.request.namespace, &name, freshness)?;
            Ok(claim.as_ref().or(until_made.as_ref()).is_some_and(|it| !it.is_marked_for(is_this_range)))
        };
        // The mark may be a second old.
        if is_unmarked(Freshness::Cached)?
            && (context.freshness(selection.action) == Freshness::Cached || is_unmarked(Freshness::Current)?)
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// The name of each claim, and what it will be if a template makes it with data in it.
///
/// Of a StatefulSet's own claims, these are its first Pod's. Each later Pod is judged with its own.
fn of_pod<'n>(context: &'n Context<'_>, pod: Pod<'n>) -> impl Iterator<Item = (String, Option<Claim>)> + 'n {
    let claims = pod.spec.volumes.iter().filter(|volume| volume.kind == Volume::CLAIM);
    let mounted = claims.filter_map(|volume| volume.source.parse::<Mounted>().ok());
    let object = &context.request.object;
    let templates = Selector::children(&["spec", "volumeClaimTemplates"]).each();
    let templates =
        context.request.kind.is("apps", "StatefulSet").then(|| templates.select::<Object<'_>>(object.raw).ok());
    let made = templates.flatten().into_iter().flatten().map(|(_, template)| {
        (
            format!("{}-{}-0", template.metadata.name, object.metadata.name),
            is_filled(&template).then(|| Claim::of(&template)),
        )
    });
    mounted.filter(|it| !it.is_read_only && !it.name.is_empty()).map(|it| (it.name, None)).chain(made)
}

fn is_filled(claim: &Object<'_>) -> bool {
    starts_filled(claim.raw.members().remove("spec").unwrap_or_default())
}

/// Whether the pod runs with a UID or an `fsGroup` that the profile assigns, or could have assigned.
pub(super) fn gets_namespace_ids(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
    let has_such_uid = pod.containers().any(|(_, container)| match selection.runs_as(pod, container, profile) {
        RunsAs::Assigned(_) => true,
        RunsAs::Written(uid) => selection.namespace.holds(uid),
        RunsAs::ImageUser { .. } => false,
    });
    has_such_uid || pod.spec.security.fs_group.map_or(profile.fs_group.assigns(), |id| selection.namespace.holds(id))
}
