//! Looks up what the pods of one object are judged by, and judges each of them.

use super::case::Case;
use super::catalogue::Catalogue;
use super::images::ImageFacts;
use super::judge::Judge;
use super::namespace::{read_namespace, with_default_range};
use super::ranges::Needs;
use super::{kubelet, lasting};
use crate::checks::context::Context;
use crate::decision::Outcome;
use crate::lookup::Lookup;
use crate::model::namespace::Namespace;
use crate::model::pod::{Pod, Scope};

use crate::model::spec::MAX_CONTAINERS;
use crate::settings::Action;
use crate::verdict::pods::PodMatter;
use crate::verdict::{Limit, Matter, Verdict};

const TOKEN_MOUNT: &str = "\"/var/run/secrets/kubernetes.io/serviceaccount\"";

pub(super) fn judge(context: &Context<'_>, action: Action, mut cases: Vec<Case<'_>>) -> Verdict {
    cases.retain(|case| case.pod.spec.os.name != "windows");
    let Some(first) = cases.first() else { return Verdict::default() };
    if cases.iter().flat_map(|case| case.pod.containers()).nth(MAX_CONTAINERS).is_some() {
        return context.past_limit(first.pod.path(Scope::Pod), Limit::Containers(MAX_CONTAINERS), action);
    }
    if context.asks_only_the_node() {
        let (images, mut verdict) = (ImageFacts::new(context), Verdict::default());
        cases.iter().for_each(|case| verdict.extend(kubelet::as_written(context, &images, case.pod)));
        return context.settled(Ok(verdict), context.when_undecided(action));
    }
    let is_unsent = context.options.follows_pods_to_the_node && context.request.old_object.is_none();
    for case in cases.iter_mut().filter(|case| case.is_template() || is_unsent) {
        case.pod.awaits_token = will_get_token(context, case.pod);
    }
    let is_data_at_stake = cases.iter().any(|case| lasting::may_lose_ids(context, *case));
    let when_undecided = if is_data_at_stake { Outcome::Refused } else { context.when_undecided(action) };
    context.settled(judge_all(context, action, &cases), when_undecided)
}

fn will_get_token(context: &Context<'_>, pod: Pod<'_>) -> bool {
    let by_account =
        || context.cluster.mounts_token(&context.request.namespace, pod.service_account().unwrap_or("default"));
    pod.spec.automount_token.unwrap_or_else(by_account)
        && !pod.containers().all(|(_, container)| container.volume_mounts.text().contains(TOKEN_MOUNT))
}

fn judge_all(context: &Context<'_>, action: Action, cases: &[Case<'_>]) -> Lookup<Verdict> {
    let mut namespace = None;
    if context.cluster_enforces() {
        let by_name = Namespace { name: context.request.namespace.to_string(), ..Namespace::default() };
        if by_name.skips_scc() || namespace.insert(read_namespace(context)?).skips_scc() {
            return Ok(Verdict::default());
        }
    }
    let catalogue = Catalogue::load(context.settings, context.cluster)?;
    let profiles = catalogue.profiles();
    if namespace.is_none() && Needs::of(&profiles).any() {
        namespace = Some(read_namespace(context)?);
    }
    let ranges = namespace.map(|namespace| with_default_range(context, namespace.ranges));
    let judge = Judge { context, action, profiles: &profiles, ranges, images: ImageFacts::new(context) };
    let mut verdict = Verdict::default();
    for case in cases.iter().take_while(|_| !context.budget.is_spent()) {
        verdict.extend(judge.judge(*case)?);
    }
    // An unknown image changes nothing, so a registry that is down refuses nothing.
    if let Some(error) = judge.images.take_failure() {
        verdict.object(Outcome::Warned, Matter::Pod(PodMatter::UnknownImage(error)));
    }
    Ok(verdict)
}
