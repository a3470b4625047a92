//! The cures to try on a case, the best first. None is offered before the engine has admitted its result.

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;
use clusterfit_policy::model::sysctl::LOW_PORT_SYSCTL;
use clusterfit_policy::{self as engine, ImageUser, Rule};
use k8s_openapi::api::core::v1::{Container, PodSpec};

use super::cases::{Case, Symptom};
use super::judge::Ruling;
use super::pod::{PodState, Trouble};
use crate::model::{Cure, InPod, Step, User};

/// What a program says when it fails at something that only root may do. In lower case.
const ROOTS_WORK: [&str; 9] =
    ["chown", "ownership", "setuid", "setgid", "setgroups", "su-exec", "gosu", "failed switching to", " root"];
/// Names that have the same UID in all common images.
const KNOWN_USERS: [(&str, i64); 2] = [("nobody", 65534), ("nonroot", 65532)];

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

    fn opening(&self, port: u16) -> Option<Step> {
        let has_sysctls = self.spec.security_context.as_ref().is_some_and(|context| context.sysctls.is_some());
        let sysctl = Value::Map(vec![("name", LOW_PORT_SYSCTL.into()), ("value", Value::Text(port.to_string()))]);
        let edit = Edit::set(self.pod_context().key("sysctls"), Value::List(vec![sysctl]));
        (!has_sysctls).then_some(Step::OpenPorts { first: port.into(), is_declared: false, edit })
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

/// One with no steps leaves the workload as it is, and stands for its best grant.
pub fn attempts(case: &Case<'_>, as_written: &Ruling) -> Vec<Cure> {
    let template = Template::of(case);
    let repair = Step::Edit(as_written.repairs.clone());
    let steps = match &case.symptom {
        Symptom::NoPods { .. } => return of_refusal(&template, as_written),
        Symptom::WontStart(pod, trouble, user) => {
            let name = if let Some(ImageUser::Name(name)) = user { name.as_str() } else { "" };
            let usual = KNOWN_USERS.into_iter().filter(|(known, _)| *known == name);
            let usual =
                usual.map(|(name, uid)| Step::RunAs(User::Usual { name, uid }, template.with_uid(trouble, uid)));
            let assigned =
                Step::RunAs(User::Assigned, Vec::from_iter(pod.scc.as_ref().map(|_| template.pin("restricted-v2"))));
            let own = Step::RunAs(User::OfImage, template.allowing_root(pod));
            [repair]
                .into_iter()
                .chain(usual)
                .chain(if name.is_empty() { [own, assigned] } else { [assigned, own] })
                .collect()
        }
        Symptom::Denied(pod, trouble, line) => match template.low_port(line) {
            Some(port) => Vec::from_iter(template.opening(port)),
            None if template.assigned_uid(trouble).is_some() => {
                let needs_root = ROOTS_WORK.iter().any(|words| line.to_ascii_lowercase().contains(words));
                let non_root =
                    (!needs_root).then(|| Step::RunAs(User::OfImageButRoot, vec![template.pin("nonroot-v2")]));
                non_root.into_iter().chain([Step::RunAs(User::OfImage, template.allowing_root(pod))]).collect()
            }
            None if template.unasked_scc(pod).is_some() => {
                vec![Step::RunAs(User::Assigned, vec![template.pin("restricted-v2")])]
            }
            None => Vec::new(),
        },
    };
    steps.into_iter().filter(|step| !step.edits().is_empty()).map(Cure::from).collect()
}

/// The cures of `check` in its order, as far as a command can make them.
fn of_refusal(template: &Template, Ruling { refusals, repairs, granting, .. }: &Ruling) -> Vec<Cure> {
    let (mut attempts, mut has_grant) = (Vec::new(), granting.is_none());
    for cure in refusals.iter().flat_map(|report| &report.cures) {
        let edits = cure.edits();
        if cure.needs_no_edit() && !std::mem::replace(&mut has_grant, true) {
            attempts.push(Cure::of(Vec::new()));
        } else if matches!(cure.of_admission(), Some(engine::Cure::UserNamespace { .. })) {
            attempts.push(cure.clone());
        } else if !edits.is_empty() {
            // With no line of a file to point at, the words have to name the fields.
            attempts.push(Cure::from(Step::Edit(edits)).losing(cure.losses.iter().cloned()));
        }
    }
    if !repairs.is_empty() && attempts.iter().all(|cure| cure.edits() != *repairs) {
        attempts.insert(0, Step::Edit(repairs.clone()).into());
    }
    if template.is_pinned && !refusals.is_empty() {
        let first_grant = attempts.iter().position(|cure| cure.steps.is_empty()).unwrap_or(attempts.len());
        attempts.insert(first_grant, Step::Edit(vec![Edit::remove(template.pin_path())]).into());
    }
    if refusals.iter().flat_map(|report| &report.findings).any(|finding| finding.rule == Rule::PodSecurity) {
        attempts.push(Step::Harden(template.hardened()).into());
    }
    attempts
}
