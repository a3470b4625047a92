//! Sorts the stuck workloads by what the cluster says of them. Those whose cause may be ours become cases for the engine.

use clusterfit_policy::ImageUser;
use clusterfit_policy::text::Shown;

use super::answer::{Answer, Diagnosis, evidence};
use super::logs::{Excerpts, Logs, troubled};
use super::owner_error::OwnerError;
use super::pod::{PodState, Trouble};
use super::survey::{Family, Survey};
use super::workload::Workload;
use crate::text::denials::is_denial;

/// What SCC admission, Pod Security, CSI admission and our own policy say when they refuse a pod.
const REFUSALS: [&str; 6] = [
    "security context constraint",
    "violates PodSecurity",
    "CSIDriver",
    "clusterfit",
    "required scc",
    "openshift.io/sa.scc",
];
const NO_ACCOUNT: &str = "error looking up service account";
const UNUSABLE: &str = "not usable by user or serviceaccount";

pub enum Symptom<'s> {
    NoPods {
        lacks_account: bool,
        /// What the API server has said, if that was one of our refusals.
        refusal: Option<&'s str>,
    },
    /// The kubelet refuses to start it, over this user of its image or else over `runAsUser: 0`.
    WontStart(&'s PodState, &'s Trouble, Option<ImageUser>),
    /// It has crashed with this line.
    Denied(&'s PodState, &'s Trouble, &'s str),
    /// It has crashed, and its log names no missing permission.
    Crashed(&'s PodState),
}

pub struct Case<'s> {
    pub family: &'s Family,
    pub workload: &'s Workload,
    pub symptom: Symptom<'s>,
    pub evidence: Vec<String>,
}

pub fn find<'s>(survey: &'s Survey, logs: &'s Logs, answer: &mut Answer) -> Vec<Case<'s>> {
    let mut cases = Vec::new();
    for (position, family) in survey.families.iter().enumerate() {
        let log = logs.get(&position).and_then(|logs| logs.first());
        for finding in [without_pods(survey, family), in_trouble(family, log)].into_iter().flatten() {
            match finding {
                Finding::Ours(symptom, evidence) => {
                    cases.push(Case { family, workload: &family.head, symptom, evidence })
                }
                Finding::Other(what, evidence) => {
                    answer.stuck.push(Diagnosis { evidence, ..Diagnosis::none_of_ours(&family.head.name, what) });
                }
            }
        }
    }
    cases
}

/// The users that the kubelet has found in images.
pub fn image_users<'c>(cases: &'c [Case<'_>]) -> impl Iterator<Item = (String, ImageUser)> + 'c {
    cases.iter().filter_map(|case| match &case.symptom {
        Symptom::WontStart(_, trouble, user) => Some((trouble.image.clone(), user.clone()?)),
        _ => None,
    })
}

/// Each with its evidence.
enum Finding<'s> {
    Ours(Symptom<'s>, Vec<String>),
    Other(String, Vec<String>),
}

fn without_pods<'s>(survey: &Survey, family: &'s Family) -> Option<Finding<'s>> {
    let maker = family.maker();
    let alive = family.pods.iter().filter(|pod| !pod.has_ended).count() as u64;
    let count = alive.max(maker.counted_pods);
    // An event outlives its cause by hours.
    let is_current = |time| family.pods.iter().all(|pod| pod.created < time);
    let event = family.failed_create.as_ref().filter(|(time, _)| is_current(time.clone())).map(|(_, message)| message);
    // The condition keeps the first failure, however the cause has changed since.
    let message = event.or(maker.failure.as_ref()).map(String::as_str);
    // With no complaint, a workload that has some pods is only starting the rest, one by one.
    if count >= maker.wanted_pods || (message.is_none() && (count > 0 || !family.pods.is_empty())) {
        return None;
    }
    let mut proof = vec![format!("{} has {count} of {} pods", maker.name, maker.wanted_pods)];
    proof.extend(message.map(|message| evidence("its controller says", &without_unusable_sccs(message))));
    let account = (family.head.name.namespace.clone().unwrap_or_default(), family.head.account.clone());
    let is_blamed = message.is_some_and(|message| message.contains(NO_ACCOUNT));
    let lacks_account = survey.accounts.as_ref().map_or(is_blamed, |accounts| !accounts.contains(&account));
    let refusal =
        message.filter(|it| REFUSALS.iter().any(|words| it.contains(words)) || OwnerError::find(it).is_some());
    Some(if message.is_some() && refusal.is_none() && !is_blamed && !lacks_account {
        Finding::Other("lacks pods".into(), proof)
    } else {
        Finding::Ours(Symptom::NoPods { lacks_account, refusal }, proof)
    })
}

/// OpenShift lists every SCC that the pod may not use, and hides the one that matters among them.
fn without_unusable_sccs(message: &str) -> String {
    let Some((start, providers)) = message.split_once("[provider ") else { return message.to_owned() };
    let is_opted_out =
        |provider: &str| provider.starts_with("restricted-v3") && providers.contains("Host Users must be set");
    let providers = providers.trim_end_matches(']').split(", provider ");
    let telling = providers.filter(|provider| !provider.contains(UNUSABLE) && !is_opted_out(provider));
    format!("{start}{}", Vec::from_iter(telling).join("; "))
}

fn in_trouble<'s>(family: &'s Family, log: Option<&'s Excerpts>) -> Option<Finding<'s>> {
    let pod = troubled(family)?;
    let trouble @ Trouble { container, reason, message, exit, .. } = &**pod.trouble.as_ref()?;
    let mut source = format!("pod {}", Shown(&pod.name));
    if !container.is_empty() {
        source += &format!(", container {}", Shown(container));
    }
    let code = exit.map(|exit| format!(" (exit code {})", exit.code)).unwrap_or_default();
    let mut proof = vec![evidence(source, format!("{reason}{code}: {message}").trim_end_matches([':', ' ']))];

    proof.extend(family.pod_warnings.get(&pod.uid).filter(|_| container.is_empty()).map(|it| evidence("an event", it)));

    let named = message.split_once("non-numeric user (").and_then(|(_, rest)| rest.split(')').next());
    let user = named.map(|name| ImageUser::Name(name.to_owned()));
    let user = user.or(message.contains("image will run as root").then_some(ImageUser::Uid(0)));
    if user.is_some() || message.contains("runAsUser breaks non-root policy") {
        return Some(Finding::Ours(Symptom::WontStart(pod, trouble, user), proof));
    }
    let log = log.filter(|_| exit.is_some());
    // The owner-reference error is what it has died of, and has a diagnosis of its own.
    if log.is_some_and(|log| !log.owner_errors.is_empty() && log.denial.is_none()) {
        return None;
    }
    proof.extend(
        log.and_then(|log| log.denial.as_ref().or(log.last_line.as_ref())).map(|line| evidence("its log", line)),
    );
    // A registry that refuses a pull says `permission denied` too.
    let has_run = exit.is_some() || reason.ends_with("ContainerError");
    let denial = log.and_then(|log| log.denial.as_ref()).or(Some(message).filter(|it| has_run && is_denial(it)));
    Some(match denial {
        Some(line) => Finding::Ours(Symptom::Denied(pod, trouble, line), proof),
        None if exit.is_some() && log.is_none() => Finding::Other("crashes, and its log was not read".into(), proof),
        None if exit.is_some() => Finding::Ours(Symptom::Crashed(pod), proof),
        None => Finding::Other(format!("has a pod that does not run ({})", Shown(reason)), proof),
    })
}
