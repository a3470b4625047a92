//! The user's `helm`, told about the cluster that is predicted. Helm 3 and 4 take the same flags.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::process::{Process, text_of};

use crate::text::secrets::Secrets;

const NO_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };
/// Part of Helm's error for values that `values.schema.json` refuses.
const SCHEMA_REFUSAL: &str = "specifications of the schema";

/// How much of Helm's work a rendering needs.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub includes_crds: bool,
    pub checks_schema: bool,
    /// Plain `helm template` does not.
    pub knows_apis: bool,
}

/// What `helm template` is given.
pub struct Template<'t> {
    pub chart: &'t Path,
    pub release_name: &'t str,
    pub namespace: &'t str,
    /// The texts of values files. A later one prevails.
    pub values: Vec<&'t str>,
    pub assignments: Vec<&'t Assignment>,
    pub mode: Mode,
}

/// One use of `--set` or of a flag like it. Helm alone reads its text.
#[derive(Clone)]
pub struct Assignment {
    pub flag: &'static str,
    pub text: String,
}

/// A chart in a Helm repository or a registry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remote {
    pub repository: String,
    pub name: String,
    /// A version, a range of them or a digest. None for the latest.
    pub version: Option<String>,
    pub is_plain_http: bool,
}

impl Remote {
    /// `address` ends with the chart's name.
    pub fn at(address: &str, version: Option<String>, is_plain_http: bool) -> Self {
        let (repository, name) = address.trim_end_matches('/').rsplit_once('/').unwrap_or(("", address));
        Self { repository: repository.into(), name: name.into(), version, is_plain_http }
    }
}

pub struct Helm {
    program: PathBuf,
    kubernetes_version: String,
    api_versions: Vec<String>,
}

impl Helm {
    pub fn find(kubernetes_version: String, api_versions: Vec<String>) -> Result<Self> {
        // Helm sets HELM_BIN for its plugins.
        let name = std::env::var_os("HELM_BIN").filter(|name| !name.is_empty()).unwrap_or("helm".into());
        let program = which::which(&name).map_err(|_| {
            anyhow!(
                "a chart needs helm, and {} is not on PATH. Install Helm 3 or 4 \
                 (https://helm.sh/docs/intro/install), or pass manifests that are already rendered",
                name.display()
            )
        })?;
        Ok(Self { program, kubernetes_version, api_versions })
    }

    fn process(&self, verb: &str) -> Process {
        let mut process = Process::new(&self.program, [verb]);
        let command = process.command.env("KUBECONFIG", NO_FILE).env_remove("HELM_DEBUG");
        // These name a cluster and a login without any kubeconfig.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_KUBE")) {
            command.env_remove(name);
        }
        // Helm lives for a moment, and by default spends a good part of it collecting garbage.
        command.env("GOGC", std::env::var_os("GOGC").unwrap_or("400".into()));
        process
    }

    /// An error quotes none of the `secrets`.
    pub fn template(&self, template: Template<'_>, secrets: impl FnOnce() -> Secrets) -> Result<String> {
        let Template { chart, release_name, namespace, values, assignments, mode } = template;
        let mut process = self.process("template");
        for text in values {
            let path = process.hand_over(text.as_bytes())?;
            process.command.arg("--values").arg(path);
        }
        let command = &mut process.command;
        command.arg(format!("--namespace={namespace}")).arg(format!("--kube-version={}.0", self.kubernetes_version));
        command.args(assignments.iter().map(|Assignment { flag, text }| format!("{flag}={text}")));
        command.args(mode.knows_apis.then(|| format!("--api-versions={}", self.api_versions.join(","))));
        command.args(mode.includes_crds.then_some("--include-crds"));
        command.args((!mode.checks_schema).then_some("--skip-schema-validation"));
        command.arg("--").arg(release_name).arg(chart);
        text_of(process.run()?.successful(secrets)?)
    }

    /// Downloads a chart's archive into an empty folder.
    pub fn pull(&self, Remote { repository, name, version, is_plain_http }: &Remote, into: &Path) -> Result<()> {
        let mut process = self.process("pull");
        let command = process.command.args(is_plain_http.then_some("--plain-http")).arg("--destination").arg(into);
        let digest = version.as_ref().filter(|it| it.starts_with("sha256:"));
        command.args(version.iter().filter(|_| digest.is_none()).map(|version| format!("--version={version}")));
        let alias = repository.strip_prefix('@').or(repository.strip_prefix("alias:"));
        match alias.or(repository.starts_with("oci://").then(|| repository.trim_end_matches('/'))) {
            Some(prefix) => command
                .arg("--")
                .arg(format!("{prefix}/{name}{}", digest.map(|it| format!("@{it}")).unwrap_or_default())),
            None => command.arg(format!("--repo={repository}")).arg("--").arg(name),
        };
        process.output().map(drop)
    }
}

/// Whether `values.schema.json` is why Helm has failed.
pub fn is_schema_refusal(error: &anyhow::Error) -> bool {
    error.to_string().contains(SCHEMA_REFUSAL)
}

/// What to do about one of Helm's errors.
pub fn next_step(cause: &str, chart: &str) -> Option<String> {
    let says = |parts: &[&str]| parts.iter().any(|part| cause.contains(part));
    let chart = shlex::try_quote(chart).ok()?;
    Some(if says(&["missing in charts/ directory"]) {
        format!("Or run `helm dependency build {chart}` first: clusterfit never changes a chart's folder.")
    } else if says(&["requires kubeVersion"]) {
        "Choose a release with that version of Kubernetes, with --openshift.".into()
    } else if says(&["execution error at", SCHEMA_REFUSAL, "nil pointer evaluating"]) {
        "Pass the values that you install the chart with, using --values FILE or --set KEY=VALUE.".into()
    } else if says(&["HTTP response to HTTPS client"]) {
        "If this registry has no TLS, add --plain-http.".into()
    } else if says(&["unauthorized", "denied", "credential not found"]) {
        "Check the chart's name, and log in with `helm registry login`.".into()
    } else {
        return None;
    })
}
