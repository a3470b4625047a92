//! The user's `helm`, told about the cluster that is predicted. Helm 3 and 4 take the same flags.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use clusterfit_policy::json;
use serde_json::Value;

use super::api_versions;
use super::contents::{Contents, Packed};
use super::values::{ValuesFile, descendants, names, spelled};
use crate::model::{Options, UNNAMED_NAMESPACE};
use crate::text::Source;
use crate::text::secrets::{Secrets, names_a_secret};
use crate::tools::{PrivateFolder, Process, text_of};

/// What `helm template` calls a release that has no name.
const DEFAULT_RELEASE_NAME: &str = "release-name";
const NO_FILE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };
/// Part of Helm's error for values that `values.schema.json` refuses.
pub(crate) const SCHEMA_REFUSAL: &str = "specifications of the schema";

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
    pub(crate) fn of(key: &json::Path, value: &Value) -> Option<Self> {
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
pub(crate) struct Mode {
    pub includes_crds: bool,
    pub checks_schema: bool,
    /// Plain `helm template` does not.
    pub knows_apis: bool,
}

pub struct Helm {
    program: PathBuf,
    api_versions: String,
    /// The flags that every rendering starts with.
    target: [String; 2],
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
        let target = [
            format!("--namespace={}", options.namespace.as_deref().unwrap_or(UNNAMED_NAMESPACE)),
            format!("--kube-version={}.0", options.release().kubernetes_version()),
        ];
        // A pipe can be read only once, and a chart is rendered many times.
        let read = |path: &PathBuf| ValuesFile::parse(Arc::new(Source::read(path)?)).map(Arc::new);
        let values_files = flags.values.iter().map(read).collect::<Result<_>>()?;
        let version = flags.chart_version.iter().map(|version| format!("--version={version}"));
        Ok(Self {
            program,
            api_versions: api_versions::flag(options),
            target,
            assignments: flags.assignments.iter().map(Assignment::argument).collect(),
            release_name: flags.release_name.clone().unwrap_or(DEFAULT_RELEASE_NAME.into()),
            pull_flags: version.chain(flags.plain_http.then(|| "--plain-http".into())).collect(),
            values_files,
            assigned: OnceLock::new(),
        })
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

    /// Renders a chart with the user's values, and then the values files that have these texts and these assignments.
    pub(crate) fn template(
        &self,
        chart: &Packed,
        more_values: &[&str],
        more: &[Assignment],
        mode: Mode,
    ) -> Result<String> {
        let mut process = self.process("template");
        for text in self.values_files.iter().map(|file| file.source.text.as_str()).chain(more_values.iter().copied()) {
            let path = process.hand_over(text.as_bytes())?;
            process.command.arg("--values").arg(path);
        }
        let command = &mut process.command;
        command.args(&self.target).args(&self.assignments).args(more.iter().map(Assignment::argument));
        command.args(mode.knows_apis.then_some(&self.api_versions));
        command.args(mode.includes_crds.then_some("--include-crds"));
        command.args((!mode.checks_schema).then_some("--skip-schema-validation"));
        command.arg("--").arg(&self.release_name).arg(&chart.path);
        text_of(process.run()?.successful(|| self.secrets())?)
    }

    /// Downloads a chart, so that the registry is asked only once.
    pub(crate) fn pull(&self, reference: &Path) -> Result<Contents> {
        let (folder, mut process) = (PrivateFolder::new()?, self.process("pull"));
        process.command.args(&self.pull_flags).arg("--destination").arg(folder.path()).arg(reference);
        process.output()?;
        Contents::read(&folder.path().read_dir()?.next().context("helm downloaded nothing")??.path())
    }

    /// The user's values that an error must not quote: those named like credentials, and all that came through a pipe,
    /// as a decrypted file does.
    fn secrets(&self) -> Secrets {
        let is_piped = |file: &ValuesFile| !file.source.path.as_ref().is_some_and(|path| path.is_file());
        let files = self.values_files.iter().map(|file| (file.value(), is_piped(file)));
        let mut secrets = Secrets::default();
        for (values, is_piped) in files.chain([(self.assigned().clone(), false)]) {
            let found = descendants(&values).into_iter().filter(|(key, _)| is_piped || names(key).any(names_a_secret));
            secrets.extend(found.filter_map(|(_, value)| Some(value.as_str()?.into())));
        }
        secrets
    }

    /// The files given with `--values`. A later one prevails.
    pub(crate) fn values_files(&self) -> &[Arc<ValuesFile>] {
        &self.values_files
    }

    /// What `--set` and its siblings come to, or null.
    pub(crate) fn assigned(&self) -> &Value {
        self.assigned.get_or_init(|| self.print_assigned().unwrap_or_default())
    }

    /// Helm's syntax for assignments is its own, so a chart that prints its values reads them for us.
    fn print_assigned(&self) -> Result<Value> {
        ensure!(!self.assignments.is_empty(), "nothing is assigned");
        let files = [
            ("Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}"),
            ("templates/values.yaml", "values: {{ toJson .Values }}"),
        ];
        let chart = Contents(files.map(|(path, text)| (path.into(), text.into())).into()).pack()?;
        let mut process = self.process("template");
        process.command.args(&self.assignments).arg(&chart.path);
        let printed = process.output()?;
        let json = printed.lines().find_map(|line| line.strip_prefix("values: ")).context("helm printed no values")?;
        Ok(serde_json::from_str(json)?)
    }
}

/// What to do about one of Helm's errors.
pub(crate) fn next_step(cause: &str, chart: &str) -> Option<String> {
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
