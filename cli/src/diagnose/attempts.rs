//! The cures to try on a case, the best first. None is offered before the engine has admitted its result.

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;

use clusterfit_policy::{self as engine, ImageUser, Rule};
use k8s_openapi::api::core::v1::PodSpec;

use super::cases::{Case, Symptom};
use super::judge::Ruling;
use super::pod::{PodState, Trouble};
use crate::model::{Cure, FIRST_UNPRIVILEGED_PORT, InPod, Report, Step, User};
use crate::text::denials;
use crate::tools::images::Images;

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

    fn spec_path(&self) -> Path {
        self.path.clone().key("spec")
    }

    /// The UID that admission has given the container, if the template names none.
    pub fn assigned_uid(&self, trouble: &Trouble) -> Option<i64> {
        // A webhook may have added the container, and then it has only what the pod says.
        let of_pod = self.spec.security_context.as_ref().and_then(|context| context.run_as_user);
        trouble
            .uid
            .filter(|_| InPod::named(&self.spec, &trouble.container).map_or(of_pod, InPod::run_as_user).is_none())
    }

    /// The pod's SCC, if it has got that one without asking for it, in place of the usual one.
    pub fn unasked_scc<'p>(&self, pod: &'p PodState) -> Option<&'p str> {
        pod.scc.as_deref().filter(|scc| !self.is_pinned && !stock::FOR_ALL.contains(scc))
    }

    fn insists_on_non_root(&self, trouble: &Trouble) -> bool {
        InPod::named(&self.spec, &trouble.container).is_some_and(InPod::must_not_be_root)
    }

    fn pin_path(&self) -> Path {
        self.path.clone().keys(&["metadata", "annotations", REQUIRED_SCC_ANNOTATION])
    }

    /// Asks for this SCC, where there are SCCs.
    fn pin(&self, pod: &PodState, scc: &str) -> Option<Edit> {
        pod.scc.as_ref().map(|_| Edit::set(self.pin_path(), scc.into()))
    }

    /// Lets the containers run as root. `anyuid` allows no seccomp profile, so under an SCC that goes too.
    fn allowing_root(&self, pod: &PodState) -> Cure {
        let of_pod =
            self.spec.security_context.iter().map(|it| (self.spec_path(), it.run_as_non_root, &it.seccomp_profile));
        let of_containers = InPod::all(&self.spec).filter_map(|it| {
            it.own(|own| Some((it.path(&self.spec_path()), own.run_as_non_root, &own.seccomp_profile)))
        });
        let mut edits = Vec::from_iter(self.pin(pod, "anyuid"));
        for (owner, non_root, seccomp) in of_pod.chain(of_containers) {
            let removal = |key| Edit::remove(owner.clone().keys(&["securityContext", key]));
            edits.extend((non_root == Some(true)).then(|| removal("runAsNonRoot")));
            edits.extend((seccomp.is_some() && pod.scc.is_some()).then(|| removal("seccompProfile")));
        }
        Cure::editing(Step::RunAs(User::OfImage), edits)
    }

    /// Sets a field in the `securityContext` of the container that is in trouble.
    fn setting(&self, trouble: &Trouble, key: &'static str, value: Value) -> Option<Edit> {
        let container = InPod::named(&self.spec, &trouble.container)?.path(&self.spec_path());
        Some(Edit::set(container.keys(&["securityContext", key]), value))
    }

    /// What the runtime makes for a pod may belong to nobody in its user namespace.
    fn leaving_user_namespace(&self) -> Option<Cure> {
        (self.spec.host_users == Some(false))
            .then(|| Cure::editing(Step::Edit, [Edit::remove(self.spec_path().key("hostUsers"))]))
    }

    fn opening(&self, first: i32) -> Cure {
        let edit = InPod::all(&self.spec).next().map(|any| any.opening_ports_from(&self.spec_path(), first));
        Cure::editing(Step::OpenPorts(first), edit)
    }

    /// The port below 1024 that this line has failed to bind: the one that it names, or else the lowest declared.
    pub fn low_port(&self, line: &str) -> Option<i32> {
        let declared = self.spec.containers.iter().flat_map(|container| container.ports.iter().flatten());
        let port = denials::ports(line).pop().or(declared.map(|port| port.container_port).min());
        port.filter(|port| (1..FIRST_UNPRIVILEGED_PORT).contains(port) && denials::is_about_a_port(line))
    }
}

/// One with no steps leaves the workload as it is, and stands for its best grant.
pub fn attempts(case: &Case<'_>, as_written: &Ruling, images: &Images) -> Vec<Cure> {
    let template = Template::of(case);
    let assigned = |pod| Cure::editing(Step::RunAs(User::Assigned), template.pin(pod, "restricted-v2"));
    let mut cures = match &case.symptom {
        Symptom::NoPods { .. } => return of_refusal(&template, as_written),
        Symptom::WontStart(pod, trouble, user) => {
            let name = if let Some(ImageUser::Name(name)) = user { name.as_str() } else { "" };
            let usual = KNOWN_USERS.into_iter().filter(|(known, _)| *known == name);
            let usual = usual.map(|(name, uid)| {
                Cure::editing(
                    Step::RunAs(User::Usual { name, uid }),
                    template.setting(trouble, "runAsUser", Value::Int(uid)),
                )
            });
            let (own, repair) = (template.allowing_root(pod), Cure::editing(Step::Edit, as_written.repairs.clone()));
            let others = if name.is_empty() { [own, assigned(pod)] } else { [assigned(pod), own] };
            [repair].into_iter().chain(usual).chain(others).collect()
        }
        Symptom::Crashed(_) => {
            let foreseen = foreseen_failures(as_written).flat_map(|report| &report.cures);
            let repair = foreseen.clone().next().map(|_| Cure::editing(Step::Edit, as_written.repairs.clone()));
            repair.into_iter().chain(foreseen.cloned()).collect()
        }
        Symptom::Denied(pod, trouble, line) => {
            let repair = Cure::editing(Step::Edit, as_written.repairs.clone());
            let user = images.image(&trouble.image).map(|image| image.user_for_kubelet());
            let mut by_log = match template.low_port(line) {
                Some(port) => vec![template.opening(port)],
                None if denials::is_about_escalation(line) => {
                    let edit = template.setting(trouble, "allowPrivilegeEscalation", Value::Bool(true));
                    vec![Cure::editing(Step::AllowEscalation, edit)]
                }
                None if template.assigned_uid(trouble).is_some() => {
                    let needs_root = ROOTS_WORK.iter().any(|words| line.to_ascii_lowercase().contains(words));
                    let non_root = Cure::editing(
                        Step::RunAs(User::OfImageButRoot),
                        template.pin(pod, "nonroot-v2").filter(|_| !needs_root),
                    );
                    // That SCC stops a root image, so it comes first only for one that is known not to be.
                    let is_safe = user.as_ref().is_some_and(|user| user.non_root_uid().is_some())
                        || template.insists_on_non_root(trouble);
                    if is_safe {
                        vec![non_root, template.allowing_root(pod)]
                    } else {
                        vec![template.allowing_root(pod), non_root]
                    }
                }
                None => template
                    .unasked_scc(pod)
                    .map(|_| assigned(pod))
                    .into_iter()
                    .chain(template.leaving_user_namespace())
                    .collect(),
            };
            // A repair that only opens a port says nothing of the files that the log complains of.
            let opens_only = repair.edits.iter().all(|edit| edit.path.field() == Path::of(&["sysctls"]));
            let is_explained = !as_written.refusals.is_empty() || (user.is_some() && !opens_only);
            by_log.splice(..0, is_explained.then_some(repair));
            by_log
        }
    };
    cures.retain(|cure| !cure.edits.is_empty());
    cures
}

/// The warnings of `check` that explain a crash whose log names no permission.
pub fn foreseen_failures(as_written: &Ruling) -> impl Iterator<Item = &Report> + Clone {
    let rules = [Rule::FsGroup, Rule::Privileges, Rule::Capabilities, Rule::ImageFiles];
    let is_about_setuid = |report: &Report| report.cures.iter().any(|cure| cure.steps.contains(&Step::AllowEscalation));
    as_written
        .warnings
        .iter()
        .filter(move |report| report.findings.iter().any(|it| rules.contains(&it.rule)) || is_about_setuid(report))
}

/// The cures of `check` in its order, as far as a command can make them.
fn of_refusal(template: &Template, Ruling { refusals, repairs, granting, .. }: &Ruling) -> Vec<Cure> {
    let (mut attempts, mut has_grant) = (Vec::new(), granting.is_none());
    for cure in refusals.iter().flat_map(|report| &report.cures) {
        let edits = cure.all_edits();
        match cure.of_admission() {
            _ if cure.needs_no_edit() && !std::mem::replace(&mut has_grant, true) => attempts.push(Cure::default()),
            _ if edits.is_empty() => {}
            None | Some(engine::Cure::UserNamespace { .. }) => attempts.push(cure.clone()),
            // With no line of a file to point at, the words have to name the fields.
            Some(_) => attempts.push(Cure::editing(Step::Edit, edits).losing(cure.losses.iter().cloned())),
        }
    }
    if !repairs.is_empty() && attempts.iter().all(|cure| cure.all_edits() != *repairs) {
        let losses = refusals.iter().flat_map(|report| report.cures.first()).flat_map(|cure| cure.losses.clone());
        attempts.insert(0, Cure::editing(Step::Edit, repairs.clone()).losing(losses));
    }
    if template.is_pinned && !refusals.is_empty() {
        let first_grant = attempts.iter().position(|cure| cure.steps.is_empty()).unwrap_or(attempts.len());
        attempts.insert(first_grant, Cure::editing(Step::Edit, [Edit::remove(template.pin_path())]));
    }
    attempts
}
