//! The user's `helm`, told about the cluster that is predicted. Helm 3 and 4 take the same flags.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::process::{Process, text_of};
use super::temporary::PrivateFolder;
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

    /// Downloads a chart into an empty folder, and returns the path of its archive.
    pub fn pull(&self, chart: &Path, version: Option<&str>, plain_http: bool, into: &PrivateFolder) -> Result<PathBuf> {
        let mut process = self.process("pull");
        process.command.args(version.map(|version| format!("--version={version}")));
        process.command.args(plain_http.then_some("--plain-http")).arg("--destination").arg(into.path()).arg(chart);
        process.output()?;
        Ok(into.path().read_dir()?.next().context("helm downloaded nothing")??.path())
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
        format!("Run `helm dependency build {chart}` first: clusterfit never changes a chart's folder.")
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
