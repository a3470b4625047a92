//! The changes that may cure a case, the smallest first. None is offered before the engine has admitted its result.

use clusterfit_policy::json::{Change, Edit, Path, Value};
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Finding, Remedy};
use clusterfit_policy::{ImageUser, Rule};
use k8s_openapi::api::core::v1::{Container, PodSpec};

use super::cases::{Case, Symptom};
use super::judge::Ruling;
use super::pod::{PodState, Trouble};
use crate::model::InPod;

/// What a program says when it fails at something that only root may do. In lower case.
const ROOTS_WORK: [&str; 9] =
    ["chown", "ownership", "setuid", "setgid", "setgroups", "su-exec", "gosu", "failed switching to", " root"];
/// Names that have the same UID in all common images.
const KNOWN_USERS: [(&str, i64); 2] = [("nobody", 65534), ("nonroot", 65532)];

pub struct Attempt {
    /// Empty if the workload stays as it is.
    pub summary: String,
    pub edits: Vec<Edit>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It writes down the UID that the image has anyway.
    OwnUid,
    /// Its summary is the engine's, which names the loss.
    UserNamespace,
    Other,
}

/// The workload's pod template, and where it is.
pub struct Template {
    path: Path,
    spec: PodSpec,
    is_pinned: bool,
}

impl Template {
    pub fn of(case: &Case<'_>) -> Self {
        let template = case.workload.template();
        let is_pinned =
            template.metadata.and_then(|it| it.annotations).is_some_and(|it| it.contains_key(REQUIRED_SCC_ANNOTATION));
        Self { path: case.workload.template_path(), spec: template.spec.unwrap_or_default(), is_pinned }
    }

    pub fn container_count(&self) -> usize {
        self.spec.containers.len()
    }

    /// Each container with the path of its `securityContext`.
    fn containers(&self) -> impl Iterator<Item = (Path, &Container)> {
        let lists = [
            ("containers", &self.spec.containers[..]),
            ("initContainers", self.spec.init_containers.as_deref().unwrap_or_default()),
        ];
        lists.into_iter().flat_map(move |(key, containers)| {
            let path = move |index| self.path.clone().keys(&["spec", key]).index(index).key("securityContext");
            containers.iter().enumerate().map(move |(index, container)| (path(index), container))
        })
    }

    fn pod_context(&self) -> Path {
        self.path.clone().keys(&["spec", "securityContext"])
    }

    /// The UID that admission has given the container, if the template names none.
    pub fn assigned_uid(&self, trouble: &Trouble) -> Option<i64> {
        // A webhook may have added the container, and then it has only what the pod says.
        let added = InPod { pod: &self.spec, container: &Container::default() };
        let written = InPod::named(&self.spec, &trouble.container).unwrap_or(added).run_as_user();
        trouble.uid.filter(|_| written.is_none())
    }

    /// The pod's SCC, if it has got that one without asking for it, in place of the usual one.
    pub fn unasked_scc<'p>(&self, pod: &'p PodState) -> Option<&'p str> {
        pod.scc.as_deref().filter(|scc| !self.is_pinned && !stock::FOR_ALL.contains(scc))
    }

    fn pin_path(&self) -> Path {
        self.path.clone().keys(&["metadata", "annotations", REQUIRED_SCC_ANNOTATION])
    }

    fn pin(&self, scc: &str) -> Edit {
        Edit::set(self.pin_path(), scc.into())
    }

    /// Lets the containers run as root. `anyuid` allows no seccomp profile, so under an SCC that goes too.
    fn allowing_root(&self, pod: &PodState) -> Vec<Edit> {
        let of_pod = self
            .spec
            .security_context
            .iter()
            .map(|it| (self.pod_context(), it.run_as_non_root, it.seccomp_profile.is_some()));
        let of_containers = self.containers().filter_map(|(path, container)| {
            container.security_context.as_ref().map(|it| (path, it.run_as_non_root, it.seccomp_profile.is_some()))
        });
        let mut edits = Vec::from_iter(pod.scc.as_ref().map(|_| self.pin("anyuid")));
        for (path, non_root, has_seccomp) in of_pod.chain(of_containers) {
            edits.extend((non_root == Some(true)).then(|| Edit::remove(path.clone().key("runAsNonRoot"))));
            edits.extend((has_seccomp && pod.scc.is_some()).then(|| Edit::remove(path.key("seccompProfile"))));
        }
        edits
    }

    fn with_uid(&self, trouble: &Trouble, uid: i64) -> Vec<Edit> {
        let container = self.containers().filter(|(_, container)| container.name == trouble.container);
        container.map(|(path, _)| Edit::set(path.key("runAsUser"), Value::Int(uid))).collect()
    }

    /// What the level `restricted` of Pod Security wants written.
    fn hardened(&self) -> Vec<Edit> {
        let mut edits = vec![
            Edit::set(self.pod_context().key("runAsNonRoot"), Value::Bool(true)),
            Edit::set(self.pod_context().keys(&["seccompProfile", "type"]), "RuntimeDefault".into()),
        ];
        for (path, _) in self.containers() {
            edits.push(Edit::set(path.clone().key("allowPrivilegeEscalation"), Value::Bool(false)));
            edits.push(Edit::set(path.keys(&["capabilities", "drop"]), Value::List(vec!["ALL".into()])));
        }
        edits
    }

    fn opening(&self, port: u16) -> Vec<Edit> {
        let has_sysctls = self.spec.security_context.as_ref().is_some_and(|context| context.sysctls.is_some());
        let sysctl = Value::Map(vec![("name", LOW_PORT_SYSCTL.into()), ("value", Value::Text(port.to_string()))]);
        Vec::from_iter((!has_sysctls).then(|| Edit::set(self.pod_context().key("sysctls"), Value::List(vec![sysctl]))))
    }

    /// The port below 1024 that this line has failed to bind: the one that it names, or else the lowest declared.
    pub fn low_port(&self, line: &str) -> Option<u16> {
        let (_, rest) = ["bind", "listen", "Bind"].iter().find_map(|word| line.split_once(word))?;
        let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let named = rest.split(':').skip(1).chain(rest.split("port ").skip(1)).filter_map(number).next();
        let declared = self.spec.containers.iter().flat_map(|container| container.ports.iter().flatten());
        let lowest = || declared.filter_map(|port| u16::try_from(port.container_port).ok()).min();
        named.or_else(lowest).filter(|port| (1..1024).contains(port) && !rest.contains(".sock"))
    }
}

pub fn attempts(case: &Case<'_>, as_written: &Ruling) -> Vec<Attempt> {
    let template = Template::of(case);
    let mut attempts = Vec::new();
    let mut add = |kind: Kind, summary: String, edits: Vec<Edit>| {
        attempts.extend((!edits.is_empty()).then_some(Attempt { summary, edits, kind }));
    };
    match &case.symptom {
        Symptom::NoPods { .. } => {
            let findings = || as_written.refusals.iter().flat_map(|report| &report.findings);
            let remedies = || as_written.refusals.iter().flat_map(|report| &report.remedies);
            add(Kind::Other, described(&as_written.repairs), as_written.repairs.clone());
            let offered = remedies().find(|remedy| matches!(remedy, Remedy::UserNamespace(_))).map(Remedy::text);
            if let Some(text) = offered.filter(|_| !as_written.repairs.iter().any(is_user_namespace)) {
                add(
                    Kind::UserNamespace,
                    text.into(),
                    vec![Edit::set(template.path.clone().keys(&["spec", "hostUsers"]), Value::Bool(false))],
                );
            }
            for remedy in remedies() {
                if let Remedy::RemoveDespiteData(_, edits) = remedy {
                    add(Kind::Other, described(edits), edits.clone());
                }
            }
            if template.is_pinned && !as_written.refusals.is_empty() {
                add(
                    Kind::Other,
                    format!("remove the annotation {REQUIRED_SCC_ANNOTATION}"),
                    vec![Edit::remove(template.pin_path())],
                );
            }
            if as_written.repairs.is_empty() && remedies().any(|remedy| matches!(remedy, Remedy::ChangeAndGrant(..))) {
                let is_id =
                    |it: &&Finding| matches!(it.rule, Rule::RunAsUser | Rule::FsGroup | Rule::SupplementalGroups);
                let removals =
                    Vec::from_iter(findings().filter(is_id).map(|finding| Edit::remove(finding.path.clone())));
                add(Kind::Other, described(&removals), removals);
            }
            if findings().any(|finding| finding.rule == Rule::PodSecurity) {
                add(
                    Kind::Other,
                    "set what Pod Security asks for, which needs an image that does not run as root".into(),
                    template.hardened(),
                );
            }
            attempts.extend(as_written.granting.is_some().then(|| Attempt {
                summary: String::new(),
                edits: Vec::new(),
                kind: Kind::Other,
            }));
        }
        Symptom::WontStart(pod, trouble, user) => {
            add(Kind::Other, described(&as_written.repairs), as_written.repairs.clone());
            let name = if let Some(ImageUser::Name(name)) = user { name.as_str() } else { "" };
            for (name, uid) in KNOWN_USERS.into_iter().filter(|(known, _)| *known == name) {
                add(
                    Kind::OwnUid,
                    format!("set runAsUser to {uid}, the usual UID of {name}"),
                    template.with_uid(trouble, uid),
                );
            }
            let assigned = Vec::from_iter(pod.scc.as_ref().map(|_| template.pin("restricted-v2")));
            let as_assigned = ("run it under an assigned UID, if the image works as any user", assigned);
            let as_its_own = ("let it run as its own user, even if that is root", template.allowing_root(pod));
            let in_order = if name.is_empty() { [as_its_own, as_assigned] } else { [as_assigned, as_its_own] };
            in_order.into_iter().for_each(|(summary, edits)| add(Kind::Other, summary.into(), edits));
        }
        Symptom::Denied(pod, trouble, line) => match template.low_port(line) {
            Some(port) => add(Kind::Other, format!("let it bind ports from {port} up"), template.opening(port)),
            None if template.assigned_uid(trouble).is_some() => {
                if !ROOTS_WORK.iter().any(|words| line.to_ascii_lowercase().contains(words)) {
                    add(
                        Kind::Other,
                        "run it as the image's USER, if that is a number other than 0".into(),
                        vec![template.pin("nonroot-v2")],
                    );
                }
                add(
                    Kind::Other,
                    "run it as the image's USER under anyuid, which allows root too".into(),
                    template.allowing_root(pod),
                );
            }
            None if template.unasked_scc(pod).is_some() => {
                add(
                    Kind::Other,
                    "ask for restricted-v2, which assigns a UID and a group for its volumes".into(),
                    vec![template.pin("restricted-v2")],
                );
            }
            None => {}
        },
    }
    attempts
}

fn is_user_namespace(edit: &Edit) -> bool {
    edit.path.pointer().ends_with("/hostUsers")
}

fn described(edits: &[Edit]) -> String {
    let removed = Vec::from_iter(edits.iter().filter(|edit| edit.change == Change::Remove).map(|edit| &edit.path));
    let removal =
        (!removed.is_empty()).then(|| format!("remove {}, so that the cluster assigns its own", list(removed)));
    let settings = edits.iter().filter_map(|edit| match &edit.change {
        Change::Set(Value::Text(scc)) if edit.path.pointer().ends_with("required-scc") => {
            Some(format!("ask for {}", Shown(scc)))
        }
        Change::Set(value) => Some(format!("set {} to {value}", edit.path)),
        Change::Remove => None,
    });
    Vec::from_iter(removal.into_iter().chain(settings)).join(", and ")
}
