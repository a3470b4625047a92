//! Seccomp. SCCs name profiles as the old annotations do, and an annotation prevails over the field.
//! The pod's profile is written to both; a container's annotation is copied to its field.

use std::borrow::Cow;

use crate::checks::pods::trial::{Field, Trial, Writable, owned};
use crate::json::Value;
use crate::model::pod::{Pod, Scope};
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::model::spec::SeccompProfile;
use crate::verdict::violations::Fault;

const POD_ANNOTATION: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_ANNOTATION: &str = "container.seccomp.security.alpha.kubernetes.io/";
const RUNTIME_DEFAULT: &str = "runtime/default";
const DOCKER_DEFAULT: &str = "docker/default";

impl<'a> SeccompProfile<'a> {
    fn named(name: &'a str) -> Option<Self> {
        let (kind, file) = match name {
            RUNTIME_DEFAULT | DOCKER_DEFAULT => ("RuntimeDefault", ""),
            "unconfined" => ("Unconfined", ""),
            _ => ("Localhost", name.strip_prefix("localhost/").filter(|file| !file.is_empty())?),
        };
        Some(Self { kind: kind.into(), localhost_profile: file.into() })
    }

    fn name(&self) -> Cow<'_, str> {
        match self.kind.as_ref() {
            "RuntimeDefault" => RUNTIME_DEFAULT.into(),
            "Unconfined" => "unconfined".into(),
            "Localhost" => format!("localhost/{}", self.localhost_profile).into(),
            other => other.into(),
        }
    }

    fn value(&self) -> Value {
        let members = [("type", &self.kind), ("localhostProfile", &self.localhost_profile)];
        Value::Map(
            members
                .into_iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|(key, text)| (key, text.as_ref().into()))
                .collect(),
        )
    }
}

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let pod = trial.pod;
    let annotated = pod.annotations.filled(POD_ANNOTATION);
    let written = pod.spec.security.shared.seccomp.as_ref();
    let default = || scc.seccomp_profiles.iter().find(|name| *name != "*").map(Cow::from);
    if let Some(name) = annotated.map(Cow::from).or_else(|| written.map(SeccompProfile::name)).or_else(default) {
        let annotation_path = |pod: Pod<'_>| pod.annotation_path(POD_ANNOTATION);
        let annotation = Field::Other(Scope::Pod, &annotation_path);
        let is_missed = annotated.is_none() && !matches!(trial.writable, Writable::NowhereIgnoringAnnotations);
        if settle(trial, scc, Scope::Pod, &name, written, annotation) && is_missed {
            trial.fill(Rule::Seccomp, annotation, &|| Some(name.as_ref().into()));
        }
    }

    let has_annotations = pod.annotations.has_prefix(CONTAINER_ANNOTATION);
    for (scope, container) in pod.containers() {
        let key = || format!("{CONTAINER_ANNOTATION}{}", container.name);
        let annotated = if has_annotations { pod.annotations.filled(&key()) } else { None };
        let written = container.security.own.seccomp.as_ref();
        if let Some(name) = annotated.map(Cow::from).or_else(|| written.map(SeccompProfile::name)) {
            settle(trial, scc, scope, &name, written, Field::Other(scope, &|pod| pod.annotation_path(key())));
        }
    }
}

/// Checks the profile in effect at one place and brings the field in line. Tells whether it is allowed.
fn settle(
    trial: &mut Trial<'_>,
    scc: &Scc,
    scope: Scope,
    name: &str,
    written: Option<&SeccompProfile<'_>>,
    annotation: Field<'_>,
) -> bool {
    let field = Field::Security(scope, &["seccompProfile"]);
    let wanted = SeccompProfile::named(name);
    let field_agrees = written.is_some_and(|written| Some(written) == wanted.as_ref() || written.name() == name);
    let listed = &scc.seccomp_profiles;
    let is_default = |name: &str| matches!(name, RUNTIME_DEFAULT | DOCKER_DEFAULT);
    let is_allowed = listed.covers(name) || (is_default(name) && listed.iter().any(is_default));
    if !is_allowed {
        let source = if field_agrees { field } else { annotation };
        trial.violate(Rule::Seccomp, source, &|| Fault::Seccomp {
            found: name.to_owned(),
            allowed: owned(listed.iter()),
        });
    } else if let Some(wanted) = wanted.filter(|_| !field_agrees) {
        trial.fill(Rule::Seccomp, field, &|| Some(wanted.value()));
    }
    is_allowed
}
