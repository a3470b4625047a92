//! Judges pods by their namespace's levels, and words the result.

use std::collections::{BTreeSet, HashMap, HashSet};

use clusterfit_policy::json::{self, Edit, Path, Step};
use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::{Shown, is_shell_word, list};
use clusterfit_policy::{Finding, Grant, MAX_FINDINGS, Outcome, Release, Rule, Scc};
use k8s_openapi::api::core::v1::{PodSpec, PodTemplateSpec, Volume};
use serde_json::Value;

use super::level::{Level, Levels, Mode, Setter, Setting, Version};
use super::namespaces::Namespaces;
use super::standards::{Requirement, Standard, Violation, violations};
use super::syncer::{forbids_root, level_of_scc};
use crate::cluster::{ClusterObject, Key, World};
use crate::judge::engine::pods_of;
use crate::model::{Admission, Manifest, Options, Pod, Proof, Report, Step as CureStep, read_error};

struct Objection {
    mode: Mode,
    setting: Setting,
    violations: Vec<Violation>,
}

pub struct PodSecurity<'w> {
    world: &'w World<'w>,
    options: &'w Options,
    namespaces: Namespaces<'w>,
    stored: HashMap<Key<'w>, &'w Manifest>,
}

impl<'w> PodSecurity<'w> {
    /// It can judge the pods of these objects, and any other version of them.
    pub fn new<'p>(
        world: &'w World<'w>,
        options: &'w Options,
        objects: impl Iterator<Item = (&'w ClusterObject<'w>, &'p [Pod])>,
    ) -> Self {
        Self { world, options, namespaces: Namespaces::new(world, options, objects), stored: world.inventory.stored() }
    }

    pub fn levels_for(&self, object: &ClusterObject<'_>, pod: &Pod) -> Levels {
        self.namespaces.levels_for(object, pod)
    }

    /// Its only cure is a lower level.
    pub fn check(&self, object: &ClusterObject<'_>, pod: &Pod) -> Option<Report> {
        match self.objection(object, pod) {
            Ok(objection) => objection.map(|objection| self.report(object, pod, objection)),
            Err(error) => {
                Some(unreadable(object, pod, &error, self.levels_for(object, pod).enforce.level > Level::Privileged))
            }
        }
    }

    pub fn refused_fields(&self, object: &ClusterObject<'_>, pod: &Pod) -> BTreeSet<Path> {
        let refusal = self.objection(object, pod).ok().flatten().filter(|objection| objection.mode == Mode::Enforce);
        refusal.into_iter().flat_map(|refusal| refusal.violations).map(|violation| violation.path).collect()
    }

    /// The edits that write out what the level asks for. None if the pod also asks for something that the level forbids.
    pub fn hardening(&self, object: &ClusterObject<'_>, pod: &Pod) -> Option<Vec<Edit>> {
        let of_pod = |keys| pod.spec.clone().key("securityContext").keys(keys);
        let mut edits = Vec::new();
        for Violation { path, lacks, .. } in self.objection(object, pod).ok()??.violations {
            let edit = match lacks? {
                Requirement::NoEscalation => Edit::set(path, json::Value::Bool(false)),
                Requirement::DropAll => Edit::set(path, json::Value::List(vec!["ALL".into()])),
                Requirement::NonRoot => Edit::set(of_pod(&["runAsNonRoot"]), json::Value::Bool(true)),
                Requirement::Seccomp => Edit::set(of_pod(&["seccompProfile", "type"]), "RuntimeDefault".into()),
            };
            edits.extend(Some(edit).filter(|edit| !edits.contains(edit)));
        }
        Some(edits)
    }

    /// A refusal, or else a warning. Fails if the pod cannot be read.
    fn objection(&self, object: &ClusterObject<'_>, pod: &Pod) -> anyhow::Result<Option<Objection>> {
        let levels = self.levels_for(object, pod);
        let may_have_csi_volume = || self.options.platform == Platform::OpenShift && pod.object.contains("\"csi\"");
        if levels.enforce.level.max(levels.warn.level) == Level::Privileged && !may_have_csi_volume() {
            return Ok(None);
        }
        let Some(mut template) = pod.admitted()?.filter(|_| !self.is_insignificant_update(object, pod)) else {
            return Ok(None);
        };
        replace_claimed_volumes(object.manifest, &mut template);
        if self.world.settings.drops_gated_fields() {
            template.spec.iter_mut().for_each(drop_proc_mounts);
        }
        Ok([(Mode::Enforce, levels.enforce), (Mode::Warn, levels.warn)].into_iter().find_map(|(mode, setting)| {
            let violations = violations(self.standard(setting), pod, &template);
            (!violations.is_empty()).then_some(Objection { mode, setting, violations })
        }))
    }

    /// Says in each report that offers an SCC for this pod if Pod Security would still refuse it.
    pub fn qualify_cures(&self, object: &ClusterObject<'_>, pod: &Pod, reports: &mut [Report]) {
        let levels = self.levels_for(object, pod);
        if levels.enforce.level == Level::Privileged {
            return;
        }

        for report in reports.iter_mut().filter(|report| report.findings.iter().any(|finding| pod.holds(&finding.path)))
        {
            for cure in &mut report.cures {
                let scc = cure.grants().iter().find_map(Grant::scc);
                let Some((note, level)) = scc.and_then(|scc| self.obstacle_to(scc, object, pod, levels.enforce)) else {
                    continue;
                };
                let label = format!("{}={level}", Mode::Enforce.label());
                let command =
                    format!("kubectl label --overwrite namespace {} {label}", named(object).unwrap_or("NAMESPACE"));
                report.notes.push(format!("{note}. Also have a cluster admin lower the namespace's level: {command}"));
                cure.proof = Proof::None;
            }
        }
    }

    /// What Pod Security refuses once the SCC is granted, and the level that would allow it.
    fn obstacle_to(
        &self,
        name: &str,
        object: &ClusterObject<'_>,
        pod: &Pod,
        enforce: Setting,
    ) -> Option<(String, Level)> {
        let scc = self.world.cluster.sccs_at(object.stage).find(|scc| scc.name.as_ref() == name);
        // An SCC that is still to be written fits the pod, and the syncer follows it.
        let enforce = enforce.with_scc_of(scc.map_or(Level::Privileged, level_of_scc));
        let mut left = violations(self.standard(enforce), pod, &pod.written().ok()?);
        left.retain(|violation| violation.lacks.is_none_or(|lacks| scc.is_some_and(|scc| !fills_in(scc, lacks))));
        let level = sufficient_level(&left)?;
        let note = format!(
            "Granting {} is not enough: the namespace enforces the Pod Security level {}, which refuses {}",
            Shown(name),
            enforce.level,
            list(BTreeSet::from_iter(left.iter().map(|violation| violation.path.field()))),
        );
        Some((note, level))
    }

    fn standard(&self, setting: Setting) -> Standard {
        let release = self.options.release();
        let own_version = Version::parse(&format!("v{}", release.kubernetes_version())).unwrap_or(Version::LATEST);
        // These two releases switch on an alpha feature of Kubernetes, which 1.35 made a part of the standards.
        let has_feature = (Release::V4_20..=Release::V4_21).contains(&release);
        Standard {
            level: setting.level,
            version: setting.version.min(own_version),
            always_trusts_user_namespaces: has_feature && self.options.platform == Platform::OpenShift,
        }
    }

    /// Pod Security passes over an update of a Pod that leaves its containers and images alone.
    fn is_insignificant_update(&self, object: &ClusterObject<'_>, pod: &Pod) -> bool {
        let stored = self.stored.get(&object.key()).filter(|stored| stored.identity.is("", "Pod"));
        let spec_of = |pod: &Pod| -> Option<PodSpec> { pod.written().ok()?.spec };
        // Any other change to the spec replaces the Pod, which is then judged as a new one.
        let stored =
            stored.and_then(|stored| spec_of(pods_of(stored, &stored.json, &self.world.settings.pods).first()?));
        stored.is_some() && stored == spec_of(pod)
    }

    fn report(
        &self,
        object: &ClusterObject<'_>,
        pod: &Pod,
        Objection { mode, setting, violations }: Objection,
    ) -> Report {
        let (identity, level) = (&object.manifest.identity, setting.level);
        let (outcome, verdict) = match (mode, setting.setter) {
            (Mode::Enforce, Setter::Unknown) => (Outcome::Warned, "may be refused"),
            (Mode::Enforce, _) if identity.is("", "Pod") => (Outcome::Refused, "is refused"),
            (Mode::Enforce, _) => (Outcome::Refused, "would get no pods"),
            _ => (Outcome::Warned, "is admitted with a warning"),
        };
        let namespace = Shown(object.namespace.as_deref().unwrap_or_default());
        let headline =
            format!("{} {verdict} in namespace {namespace} (Pod Security level {level})", identity.describe());
        let finding = |Violation { path, found, allowed, .. }: &Violation| {
            Finding::new(Rule::PodSecurity, path.clone(), format!("{found}; allowed: {allowed}"))
        };
        let mut report = Report::new(outcome, headline, violations.iter().take(MAX_FINDINGS).map(finding).collect());
        report.unlisted = violations.len() - report.findings.len();
        if let Admission::Under(choice) = &pod.admission {
            report
                .notes
                .push(format!("{} admits the pod, but Pod Security judges it afterwards.", Shown(&choice.profile)));
        }
        report.notes.push(match setting.setter {
            Setter::Label => format!("The level comes from the namespace's label {}.", mode.label()),
            Setter::Syncer => {
                "OpenShift sets the level from the SCCs that the namespace's service accounts may use.".into()
            }
            Setter::Flag => "The level comes from --pod-security, since the namespace has no label.".into(),
            Setter::Default => format!("OpenShift does not label this namespace, so {level} is the default."),
            Setter::Unknown => "The level is the default. Pass the Namespace with --cluster if it has a label.".into(),
        });
        report.cures.extend(sufficient_level(&violations).map(|level| relabel(object, mode, level).into()));
        report
    }
}

/// A StatefulSet's claims take the place of its template's volumes of the same names.
fn replace_claimed_volumes(manifest: &Manifest, template: &mut PodTemplateSpec) {
    let volumes = template.spec.as_mut().and_then(|spec| spec.volumes.as_mut());
    let Some(volumes) = volumes.filter(|_| manifest.identity.is("apps", "StatefulSet")) else { return };
    let set: Value = serde_json::from_str(&manifest.json).unwrap_or_default();
    let claims = set["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();
    let claimed = HashSet::<&str>::from_iter(claims.filter_map(|claim| claim["metadata"]["name"].as_str()));
    for volume in volumes.iter_mut().filter(|volume| claimed.contains(volume.name.as_str())) {
        *volume = Volume { persistent_volume_claim: Some(Default::default()), ..Volume::default() };
    }
}

fn drop_proc_mounts(spec: &mut PodSpec) {
    let containers = spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten());
    containers.flat_map(|container| &mut container.security_context).for_each(|context| context.proc_mount = None);
}

/// The strictest level that has no objection. None if there is nothing to object to.
fn sufficient_level(violations: &[Violation]) -> Option<Level> {
    let laxest = violations.iter().map(|violation| violation.level).min()?;
    Some(if laxest == Level::Restricted { Level::Baseline } else { Level::Privileged })
}

fn relabel(object: &ClusterObject<'_>, mode: Mode, level: Level) -> CureStep {
    CureStep::LowerLevel { namespace: named(object).map(str::to_owned), label: mode.label(), level: level.to_string() }
}

/// The object's namespace, if it can stand in a command.
fn named<'o>(object: &'o ClusterObject<'_>) -> Option<&'o str> {
    object.namespace.as_deref().filter(|name| is_shell_word(name))
}

fn fills_in(scc: &Scc, requirement: Requirement) -> bool {
    match requirement {
        Requirement::NoEscalation => scc.default_escalation.or(scc.allow_escalation) == Some(false),
        Requirement::DropAll => scc.required_drop_capabilities.has("ALL"),
        Requirement::NonRoot => forbids_root(scc),
        Requirement::Seccomp => scc.seccomp_profiles.iter().any(|profile| profile != "*"),
    }
}

/// The API server would not decode this pod either, but a custom resource's operator may.
fn unreadable(object: &ClusterObject<'_>, pod: &Pod, error: &anyhow::Error, is_enforced: bool) -> Report {
    let finding = match error.downcast_ref().map(read_error) {
        Some(error) => {
            let (part, rest) = match error.path().steps() {
                [Step::Key(key), rest @ ..] if key == "metadata" => (&pod.metadata, rest),
                steps => (&pod.spec, steps.get(1..).unwrap_or_default()),
            };
            Finding::new(Rule::NotJudged, part.clone().join(&Path::from_iter(rest.iter().cloned())), error.problem())
        }
        None => Finding::new(Rule::NotJudged, pod.spec.clone(), "is not a valid pod"),
    };
    let headline = format!("{} could not be checked for Pod Security", object.manifest.identity.describe());
    let outcome = if is_enforced { Outcome::Refused } else { Outcome::Warned };
    Report::new(outcome, headline, vec![finding]).advice("correct that field, since the API server refuses such a pod")
}
