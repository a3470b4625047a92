//! The user's `helm`, told about the cluster that is predicted. Helm 3 and 4 take the same flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use clusterfit_policy::json;
use serde_json::Value;
use tempfile::TempDir;

use super::api_versions;
use super::program::output_of;
use super::values::{ValuesFile, spelled};
use crate::offline::UNNAMED_NAMESPACE;
use crate::options::Options;
use crate::source::Source;

/// What `helm template` calls a release that has no name.
const DEFAULT_RELEASE_NAME: &str = "release-name";
/// Part of Helm's error for values that `values.schema.json` refuses.
pub(super) const SCHEMA_REFUSAL: &str = "specifications of the schema";

/// The flags that are passed on to Helm.
#[derive(Default)]
pub struct HelmFlags {
    pub values: Vec<PathBuf>,
    pub assignments: Vec<Assignment>,
    pub release_name: Option<String>,
    pub chart_version: Option<String>,
    pub plain_http: bool,
}

/// One use of `--set` or of a flag like it. Helm alone reads its text.
pub struct Assignment {
    pub flag: &'static str,
    pub text: String,
}

impl Assignment {
    /// None unless the value is a scalar.
    pub(super) fn of(key: &json::Path, value: &Value) -> Option<Self> {
        let (flag, text) = match value {
            Value::String(text) => ("--set-string", text.replace('\\', r"\\").replace(',', r"\,")),
            Value::Bool(_) | Value::Number(_) => ("--set", value.to_string()),
            _ => return None,
        };
        Some(Self { flag, text: format!("{}={text}", spelled(key)) })
    }

    fn argument(&self) -> String {
        format!("{}={}", self.flag, self.text)
    }
}

/// How much of Helm's work a rendering needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mode {
    pub includes_crds: bool,
    pub checks_schema: bool,
    /// Plain `helm template` does not.
    pub knows_apis: bool,
}

pub struct Helm {
    program: PathBuf,
    api_versions: String,
    scratch: TempDir,
    /// The flags that every rendering starts with.
    target: Vec<OsString>,
    assignments: Vec<String>,
    release_name: String,
    pull_flags: Vec<String>,
    values_files: Vec<Arc<ValuesFile>>,
    assigned: OnceLock<Value>,
}

impl Helm {
    pub fn new(flags: &HelmFlags, options: &Options) -> Result<Self> {
        // Helm sets HELM_BIN for its plugins.
        let name = std::env::var_os("HELM_BIN").filter(|name| !name.is_empty()).unwrap_or("helm".into());
        let program = which::which(&name).map_err(|_| {
            anyhow!(
                "a chart needs helm, and {} is not on PATH. Install Helm 3 or 4 \
                 (https://helm.sh/docs/intro/install), or pass manifests that are already rendered",
                name.display()
            )
        })?;
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut target = Vec::from_iter(
            [
                format!("--namespace={}", options.namespace.as_deref().unwrap_or(UNNAMED_NAMESPACE)),
                format!("--kube-version={}.0", options.release().kubernetes_version()),
            ]
            .map(OsString::from),
        );
        let mut values_files = Vec::new();
        for (position, path) in flags.values.iter().enumerate() {
            // A pipe can be read only once, and a chart is rendered many times.
            let file = ValuesFile::parse(Arc::new(Source::read(path)?))?;
            target.extend(values_flag(scratch.path(), position, &file.source.text)?);
            values_files.push(Arc::new(file));
        }
        let version = flags.chart_version.iter().map(|version| format!("--version={version}"));
        Ok(Self {
            program,
            api_versions: format!("--api-versions={}", Vec::from_iter(api_versions::served(options)).join(",")),
            scratch,
            target,
            assignments: flags.assignments.iter().map(Assignment::argument).collect(),
            release_name: flags.release_name.clone().unwrap_or(DEFAULT_RELEASE_NAME.into()),
            pull_flags: version.chain(flags.plain_http.then(|| "--plain-http".into())).collect(),
            values_files,
            assigned: OnceLock::new(),
        })
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(verb).env("KUBECONFIG", self.scratch.path().join("no-cluster")).env_remove("HELM_DEBUG");
        // Helm lives for a moment, and by default spends a good part of it collecting garbage.
        command.env("GOGC", std::env::var_os("GOGC").unwrap_or("400".into()));
        command
    }

    /// Renders a chart with the user's values, and then the values files that have these texts and these assignments.
    pub(super) fn template(
        &self,
        chart: &Path,
        more_values: &[&str],
        more: &[Assignment],
        mode: Mode,
    ) -> Result<String> {
        let mut command = self.command("template");
        command.args(&self.target).args(&self.assignments).args(more.iter().map(Assignment::argument));
        command.args(mode.knows_apis.then_some(&self.api_versions));
        command.args(mode.includes_crds.then_some("--include-crds"));
        command.args((!mode.checks_schema).then_some("--skip-schema-validation"));
        let folder = tempfile::tempdir_in(&self.scratch)?;
        for (position, text) in more_values.iter().enumerate() {
            command.args(values_flag(folder.path(), position, text)?);
        }
        output_of(command.arg("--").arg(&self.release_name).arg(chart))
    }

    /// Downloads a chart, so that the registry is asked only once.
    pub(super) fn pull(&self, reference: &Path) -> Result<PathBuf> {
        let folder = tempfile::tempdir_in(&self.scratch)?.keep();
        output_of(self.command("pull").args(&self.pull_flags).arg("--destination").arg(&folder).arg(reference))?;
        Ok(folder.read_dir()?.next().context("helm downloaded nothing")??.path())
    }

    /// The files given with `--values`. A later one prevails.
    pub(super) fn values_files(&self) -> &[Arc<ValuesFile>] {
        &self.values_files
    }

    /// What `--set` and its siblings come to, or null.
    pub(super) fn assigned(&self) -> &Value {
        self.assigned.get_or_init(|| self.print_assigned().unwrap_or_default())
    }

    /// Helm's syntax for assignments is its own, so a chart that prints its values reads them for us.
    fn print_assigned(&self) -> Result<Value> {
        ensure!(!self.assignments.is_empty(), "nothing is assigned");
        let chart = tempfile::tempdir_in(&self.scratch)?;
        std::fs::create_dir(chart.path().join("templates"))?;
        std::fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: values, version: 1.0.0}")?;
        std::fs::write(chart.path().join("templates/values.yaml"), "values: {{ toJson .Values }}")?;
        let printed = output_of(self.command("template").args(&self.assignments).arg(chart.path()))?;
        let json = printed.lines().find_map(|line| line.strip_prefix("values: ")).context("helm printed no values")?;
        Ok(serde_json::from_str(json)?)
    }
}

fn values_flag(folder: &Path, position: usize, text: &str) -> Result<[OsString; 2]> {
    let file = folder.join(format!("values-{position}.yaml"));
    std::fs::write(&file, text).context("cannot write a temporary file")?;
    Ok(["--values".into(), file.into()])
}

/// What to do about one of Helm's errors.
pub(super) fn next_step(cause: &str, chart: &str) -> Option<String> {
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
