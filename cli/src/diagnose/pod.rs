//! A stored pod, reduced to how it fares.

use clusterfit_policy::model::pod::SCC_ANNOTATION;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::model::InPod;

/// A container passes through these on its way up.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
const TIME_TO_START: SignedDuration = SignedDuration::from_mins(5);

pub struct PodState {
    pub name: String,
    pub uid: String,
    pub created: Option<Time>,
    pub scc: Option<String>,
    pub has_ended: bool,
    /// The containers that run, each with the UID that admission has left it with.
    pub running: Vec<(String, Option<i64>)>,
    /// Without its service account's token it is no controller.
    pub has_token: bool,
    /// Which of its StatefulSet's templates it is from.
    pub revision: Option<String>,
    pub trouble: Option<Box<Trouble>>,
    /// By the container's name, where the pod's spec or its node tells.
    pub users: Vec<(String, RunningUser)>,
    pub fs_group: Option<i64>,
    pub claims: Vec<String>,
    /// Each a container's name and a path, with those that admission has added.
    pub mounts: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct RunningUser {
    pub uid: i64,
    /// Only a node reports it.
    pub gid: Option<i64>,
}

pub struct Trouble {
    /// Empty if the whole pod is in trouble.
    pub container: String,
    pub image: String,
    /// The UID that admission has left the container with.
    pub uid: Option<i64>,
    /// Such as `CrashLoopBackOff`.
    pub reason: String,
    pub message: String,
    /// Set if the container has run and failed.
    pub exit: Option<Exit>,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub code: i32,
    /// Whether the log of the failure is that of the run before this one.
    pub is_of_last_run: bool,
}

impl PodState {
    pub fn of(pod: &Pod) -> Self {
        let (metadata, status) = (&pod.metadata, pod.status.clone().unwrap_or_default());
        let is_running = status.phase.as_deref() == Some("Running");
        let has_ended = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        let mut containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let runs = |it: &InPod<'_>| {
            let state =
                containers.clone().find(|status| status.name == it.container.name).and_then(|it| it.state.as_ref());
            state.map_or(is_running && !it.is_init, |state| state.running.is_some())
        };
        let running = pod.spec.iter().flat_map(InPod::all).filter(runs);
        let running = running.map(|it| (it.container.name.clone(), it.run_as_user())).collect();
        let of_pod = |reason: &Option<String>, message: &Option<String>| {
            let (container, image, uid, exit) = Default::default();
            Some(Trouble {
                reason: reason.clone()?,
                message: message.clone().unwrap_or_default(),
                container,
                image,
                uid,
                exit,
            })
        };
        let failing = |kind| status.conditions.iter().flatten().find(|it| it.type_ == kind && it.status == "False");
        let unscheduled = failing("PodScheduled");
        let is_long_ago = |time: &Time| Timestamp::now().duration_since(time.0) > TIME_TO_START;
        let long_unready =
            failing("Ready").filter(|it| !has_ended && it.last_transition_time.as_ref().is_some_and(is_long_ago));
        let trouble = containers
            .find_map(|container| trouble(pod, container))
            .or_else(|| unscheduled.and_then(|condition| of_pod(&condition.reason, &condition.message)))
            .or_else(|| of_pod(&status.reason, &status.message))
            .or_else(|| long_unready.and_then(|condition| of_pod(&condition.reason, &condition.message)));
        let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
        Self {
            name: metadata.name.clone().unwrap_or_default(),
            uid: metadata.uid.clone().unwrap_or_default(),
            created: metadata.creation_timestamp.clone(),
            scc: metadata.annotations.as_ref().and_then(|annotations| annotations.get(SCC_ANNOTATION).cloned()),
            has_ended,
            running,
            has_token: pod.spec.as_ref().is_some_and(|spec| spec.automount_service_account_token != Some(false)),
            revision: metadata.labels.as_ref().and_then(|labels| labels.get("controller-revision-hash").cloned()),
            trouble: trouble.map(Box::new),
            users: pod
                .spec
                .iter()
                .flat_map(InPod::all)
                .filter_map(|it| Some((it.container.name.clone(), user(pod, it)?)))
                .collect(),
            mounts: pod
                .spec
                .iter()
                .flat_map(InPod::all)
                .flat_map(|it| it.mounts().map(move |mount| (it.container.name.clone(), mount.mount_path.clone())))
                .collect(),
            fs_group: pod.spec.as_ref().and_then(|spec| spec.security_context.as_ref()?.fs_group),
            claims: volumes.filter_map(|it| Some(it.persistent_volume_claim.as_ref()?.claim_name.clone())).collect(),
        }
    }
}

fn user(pod: &Pod, container: InPod<'_>) -> Option<RunningUser> {
    let statuses =
        pod.status.iter().flat_map(|it| it.init_container_statuses.iter().chain(&it.container_statuses)).flatten();
    let mut own = statuses.filter(|status| status.name == container.container.name);
    let reported = own.find_map(|status| status.user.as_ref()?.linux.as_ref());
    Some(RunningUser { uid: container.run_as_user().or(reported.map(|it| it.uid))?, gid: reported.map(|it| it.gid) })
}

fn trouble(pod: &Pod, status: &ContainerStatus) -> Option<Trouble> {
    let state = status.state.as_ref()?;
    let last = status.last_state.as_ref().and_then(|state| state.terminated.as_ref());
    let (reason, message, end) = match (&state.waiting, &state.terminated) {
        (Some(waiting), _) => match waiting.reason.as_deref().filter(|reason| !STARTING.contains(reason))? {
            "CrashLoopBackOff" => {
                (&waiting.reason, last.map_or(&waiting.message, |last| &last.message), Some((last, true)))
            }
            _ => (&waiting.reason, &waiting.message, None),
        },
        (None, Some(ended)) if ended.exit_code != 0 => (&ended.reason, &ended.message, Some((Some(ended), false))),
        // Between two crashes it runs for a moment, without getting ready.
        (None, None) if !status.ready && last.is_some_and(|last| last.exit_code != 0) => {
            (&last?.reason, &last?.message, Some((last, true)))
        }
        _ => return None,
    };
    let was_killed = end.and_then(|(ended, _)| ended?.reason.clone()).filter(|reason| reason == "OOMKilled");
    let container = InPod::named(pod.spec.as_ref()?, &status.name)?;
    Some(Trouble {
        container: status.name.clone(),
        image: container.image().to_owned(),
        uid: container.run_as_user(),
        exit: end
            .filter(|_| was_killed.is_none())
            .map(|(ended, is_of_last_run)| Exit { code: ended.map_or(1, |ended| ended.exit_code), is_of_last_run }),
        reason: was_killed.or(reason.clone()).unwrap_or("Error".into()),
        message: message.clone().unwrap_or_default(),
    })
}
