//! Sorts the stuck workloads by what the cluster says of them. Those whose cause may be ours become cases for the engine.

use clusterfit_policy::ImageUser;
use clusterfit_policy::text::Shown;

use crate::diagnose::answer::{Answer, Diagnosis, evidence};
use crate::diagnose::logs::{Excerpts, Logs, troubled};
use crate::diagnose::pod::{PodState, Trouble};
use crate::diagnose::refusal::{Ground, Refusal, without_unusable_sccs};
use crate::diagnose::survey::{Family, Survey};
use crate::diagnose::workload::Workload;
use crate::text::denials::may_end_it;
use crate::text::secrets::Secrets;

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

pub enum Symptom<'s> {
    NoPods {
        lacks_account: bool,
        /// What the API server has said, if that was one of our refusals.
        refusal: Option<&'s str>,
    },
    /// The kubelet refuses to start it, over this user of its image or else over `runAsUser: 0`.
    WontStart(&'s PodState, &'s Trouble, Option<ImageUser>),
    Denied(Denial<'s>),
    /// It has crashed, and its log names no missing permission.
    Crashed(&'s PodState),
    Slow(&'s PodState, Walk),
    /// It does not run, and its StatefulSet has another template by now.
    Outdated(&'s PodState),
}

/// A container that says that it lacks a permission.
pub struct Denial<'d> {
    pub pod: &'d PodState,
    pub container: &'d str,
    /// The UID that admission has left the container with.
    pub uid: Option<i64>,
    /// Without credentials.
    pub line: String,
    pub has_crashed: bool,
}

/// What the node changes on every file of a claim before the pod starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    Labels,
    Ownership,
}

impl Walk {
    /// The one that this reason and message of the kubelet tell of, for a pod with a claim.
    fn told_by(reason: &str, message: &str) -> Option<Self> {
        if message.contains("Setting volume ownership") {
            return Some(Self::Ownership);
        }
        // CRI-O names the stage that it is stuck at, if it knows.
        let is_stuck_there = match message.split_once("at stage ") {
            Some((_, stage)) => stage.starts_with("container volume configuration"),
            None => ["context deadline exceeded", "name is reserved"].iter().any(|words| message.contains(words)),
        };
        let is_of_creation = reason == "CreateContainerError" || (reason == "Failed" && message.starts_with("Error: "));
        (is_of_creation && is_stuck_there).then_some(Self::Labels)
    }
}

impl Symptom<'_> {
    /// The one that shows it.
    pub fn pod(&self) -> Option<&PodState> {
        match self {
            Self::NoPods { .. } => None,
            Self::Denied(Denial { pod, .. })
            | Self::WontStart(pod, ..)
            | Self::Crashed(pod)
            | Self::Slow(pod, _)
            | Self::Outdated(pod) => Some(pod),
        }
    }
}

pub struct Case<'s> {
    pub family: &'s Family,
    pub workload: &'s Workload,
    pub symptom: Symptom<'s>,
    pub evidence: Vec<String>,
}

impl Case<'_> {
    /// Its namespace and name.
    pub fn account(&self) -> (Option<&str>, &str) {
        (self.workload.name.namespace.as_deref(), &self.workload.account)
    }
}

pub fn find<'s>(survey: &'s Survey, logs: &'s Logs, answer: &mut Answer) -> Vec<Case<'s>> {
    let mut cases = Vec::new();
    for (position, family) in survey.families.iter().enumerate() {
        let logs = logs.get(&position).map_or(&[][..], Vec::as_slice);
        let of_pods = match in_trouble(family, logs) {
            ours @ Some(Finding::Ours(..)) => ours,
            other => denied_while_running(family, logs).or(other),
        };
        for finding in [without_pods(survey, family), of_pods].into_iter().flatten() {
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
    let is_about_an_owner = |text| Refusal::find(text).is_some_and(|it| matches!(it.ground, Ground::Owner(_)));
    let refusal = message.filter(|it| REFUSALS.iter().any(|words| it.contains(words)) || is_about_an_owner(it));
    Some(if message.is_some() && refusal.is_none() && !is_blamed && !lacks_account {
        Finding::Other("lacks pods".into(), proof)
    } else {
        Finding::Ours(Symptom::NoPods { lacks_account, refusal }, proof)
    })
}

fn in_trouble<'s>(family: &'s Family, logs: &'s [Excerpts]) -> Option<Finding<'s>> {
    let pod = troubled(family)?;
    let trouble @ Trouble { container, reason, message, exit, .. } = &**pod.trouble.as_ref()?;
    let mut source = format!("pod {}", Shown(&pod.name));
    if !container.is_empty() {
        source += &format!(", container {}", Shown(container));
    }
    let code = exit.map(|exit| format!(" (exit code {})", exit.code)).unwrap_or_default();
    let mut proof = vec![evidence(source, format!("{reason}{code}: {message}").trim_end_matches([':', ' ']))];

    let revision = family.head.revision.as_ref().zip(pod.revision.as_ref());
    if !container.is_empty() && revision.is_some_and(|(wanted, its)| wanted != its) {
        return Some(Finding::Ours(Symptom::Outdated(pod), proof));
    }
    let events = family.pod_warnings.get(&pod.uid).map_or(&[][..], Vec::as_slice);
    // An event outlives its cause, so it counts only for a pod that still waits for its containers.
    let is_waiting = pod.running.is_empty() && (container.is_empty() || reason == "CreateContainerError");
    let by_event = events
        .iter()
        .rev()
        .filter(|_| is_waiting)
        .find_map(|(reason, text)| Some((Walk::told_by(reason, text)?, text)));
    if let Some(walk) =
        Walk::told_by(reason, message).or(by_event.map(|(walk, _)| walk)).filter(|_| !pod.claims.is_empty())
    {
        proof.extend(by_event.map(|(_, text)| evidence("an event", text)));
        return Some(Finding::Ours(Symptom::Slow(pod, walk), proof));
    }
    proof.extend(events.last().filter(|_| container.is_empty()).map(|(_, text)| evidence("an event", text)));

    let named = message.split_once("non-numeric user (").and_then(|(_, rest)| rest.split(')').next());
    let user = named.map(|name| ImageUser::Name(name.to_owned()));
    let user = user.or(message.contains("image will run as root").then_some(ImageUser::Uid(0)));
    if user.is_some() || message.contains("runAsUser breaks non-root policy") {
        return Some(Finding::Ours(Symptom::WontStart(pod, trouble, user), proof));
    }
    let log = logs.first().filter(|_| exit.is_some());
    proof.extend(
        log.and_then(|log| log.denial.as_ref().or(log.last_line.as_ref())).map(|line| evidence("its log", line)),
    );
    // A registry that refuses a pull says `permission denied` too.
    let has_run = exit.is_some() || reason.ends_with("ContainerError");
    let denial = log.and_then(|log| log.denial.as_ref()).or(Some(message).filter(|it| has_run && may_end_it(it)));
    Some(match denial {
        Some(line) => {
            let line = Secrets::default().hide(line);
            Finding::Ours(Symptom::Denied(Denial { pod, container, uid: trouble.uid, line, has_crashed: true }), proof)
        }
        None if exit.is_some() && log.is_none() => Finding::Other("crashes, and its log was not read".into(), proof),
        None if exit.is_some() => Finding::Ours(Symptom::Crashed(pod), proof),
        None => Finding::Other(format!("has a pod that does not run ({})", Shown(reason)), proof),
    })
}

fn denied_while_running<'s>(family: &'s Family, logs: &'s [Excerpts]) -> Option<Finding<'s>> {
    logs.iter().find_map(|log| {
        let pod = family.pods.iter().find(|pod| pod.name == log.pod)?;
        let (container, uid) = pod.running.iter().find(|(name, _)| *name == log.container)?;
        let line = Secrets::default().hide(log.denial.as_ref()?);
        let proof = evidence(format!("the log of pod {}, container {}", Shown(&pod.name), Shown(container)), &line);
        Some(Finding::Ours(
            Symptom::Denied(Denial { pod, container, uid: *uid, line, has_crashed: false }),
            vec![proof],
        ))
    })
}
