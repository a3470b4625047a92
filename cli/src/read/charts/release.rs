//! What a chart is installed as: a name, a namespace and layers of values.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::contents::{Contents, Packed};
use super::values::{ValuesFile, descendants, names};
use crate::model::{Options, UNNAMED_NAMESPACE};
use crate::text::Source;
use crate::text::secrets::{Secrets, names_a_secret};
use crate::tools::helm::{Assignment, Helm, Mode, Template};

/// What `helm template` calls a release that has no name.
const DEFAULT_NAME: &str = "release-name";

/// The flags that are passed on to Helm.
#[derive(Default)]
pub struct HelmFlags {
    pub values: Vec<PathBuf>,
    pub assignments: Vec<Assignment>,
    pub release_name: Option<String>,
    pub chart_version: Option<String>,
    pub plain_http: bool,
}

#[derive(Clone)]
pub struct Release {
    name: String,
    namespace: String,
    /// A later one prevails.
    pub(super) layers: Vec<Arc<ValuesFile>>,
    /// They prevail over every layer.
    assignments: Vec<Assignment>,
    assigned: OnceLock<Value>,
}

impl Release {
    /// The one that the command line describes.
    pub fn new(flags: &HelmFlags, options: &Options) -> Result<Self> {
        // A pipe can be read only once, and a chart is rendered many times.
        let read = |path: &PathBuf| ValuesFile::parse(Arc::new(Source::read(path)?)).map(Arc::new);
        Ok(Self {
            name: flags.release_name.as_deref().unwrap_or(DEFAULT_NAME).into(),
            namespace: options.namespace.as_deref().unwrap_or(UNNAMED_NAMESPACE).into(),
            layers: flags.values.iter().map(read).collect::<Result<_>>()?,
            assignments: flags.assignments.clone(),
            assigned: OnceLock::new(),
        })
    }

    pub(super) fn template<'t>(&'t self, chart: &'t Packed, mode: Mode) -> Template<'t> {
        Template {
            chart: &chart.path,
            release_name: &self.name,
            namespace: &self.namespace,
            values: self.layers.iter().map(|file| file.source.text.as_str()).collect(),
            assignments: self.assignments.iter().collect(),
            mode,
        }
    }

    /// The user's values that an error must not quote: those named like credentials, and all that came through a pipe,
    /// as a decrypted file does.
    pub(super) fn secrets(&self, helm: &Helm) -> Secrets {
        let is_piped = |file: &ValuesFile| !file.source.path.as_ref().is_some_and(|path| path.is_file());
        let files = self.layers.iter().map(|file| (file.value(), is_piped(file)));
        let mut secrets = Secrets::default();
        for (values, is_piped) in files.chain([(self.assigned(helm).clone(), false)]) {
            let found = descendants(&values).into_iter().filter(|(key, _)| is_piped || names(key).any(names_a_secret));
            secrets.extend(found.filter_map(|(_, value)| Some(value.as_str()?.into())));
        }
        secrets
    }

    /// What `--set` and its siblings come to, or null.
    pub(super) fn assigned(&self, helm: &Helm) -> &Value {
        self.assigned.get_or_init(|| self.print_assigned(helm).unwrap_or_default())
    }

    /// Helm's syntax for assignments is its own, so a chart that prints its values reads them for us.
    fn print_assigned(&self, helm: &Helm) -> Result<Value> {
        ensure!(!self.assignments.is_empty(), "nothing is assigned");
        let files = [
            ("Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}"),
            ("templates/values.yaml", "values: {{ toJson .Values }}"),
        ];
        let chart = Contents(files.map(|(path, text)| (path.into(), text.into())).into()).pack()?;
        let mode = Mode { includes_crds: false, checks_schema: true, knows_apis: false };
        let template = Template { values: Vec::new(), ..self.template(&chart, mode) };
        let printed = helm.template(template, Secrets::default)?;
        let json = printed.lines().find_map(|line| line.strip_prefix("values: ")).context("helm printed no values")?;
        Ok(serde_json::from_str(json)?)
    }
}
