//! What a chart is installed as: a name, a namespace and layers of values.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::contents::{Contents, Packed};
use super::layer::ValuesLayer;
use crate::model::{File, Manifest, Options, Place, UNNAMED_NAMESPACE, Written};
use crate::text::Drafts;
use crate::text::secrets::{Secrets, names_a_secret};
use crate::text::tree::{descendants, names};
use crate::text::yaml::Spot;
use crate::tools::helm::{Assignment, Helm, Mode, Template};

/// What `helm template` calls a release that has no name.
pub const DEFAULT_NAME: &str = "release-name";

/// The flags that are passed on to Helm.
#[derive(Default)]
pub struct HelmFlags {
    pub values: Vec<PathBuf>,
    pub assignments: Vec<Assignment>,
    pub release_name: Option<String>,
    pub chart_version: Option<String>,
    pub plain_http: bool,
    /// Charts that are kept elsewhere, by their name.
    pub copies: Vec<(String, PathBuf)>,
    pub fetches: bool,
}

impl HelmFlags {
    pub fn has_values(&self) -> bool {
        !(self.values.is_empty() && self.assignments.is_empty())
    }
}

/// Changes the objects that Helm has rendered, as kustomize does.
pub type PostRenderer = Arc<dyn Fn(&File) -> Result<String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    /// Set if an installer names the namespace, so that none has to be guessed.
    pub home: Option<Arc<str>>,
    /// A later one prevails.
    pub layers: Vec<Arc<ValuesLayer>>,
    /// They prevail over every layer.
    pub assignments: Vec<Assignment>,
    pub post_renderer: Option<PostRenderer>,
    pub purpose: Purpose,
    pub(crate) assigned: OnceLock<Value>,
}

#[derive(Clone, Default)]
pub enum Purpose {
    /// The chart is among the paths, and the flags describe the release.
    #[default]
    Named,
    /// Its authors test it with this file from its `ci` folder.
    Test(PathBuf),
    Installed(Arc<Installer>),
}

/// What asks for a release: a HelmRelease, an Application or a kustomization.
pub struct Installer {
    /// Such as `HelmRelease web`.
    pub name: String,
    /// The path of [`Role::Rendered`](crate::model::Role::Rendered).
    pub unit: PathBuf,
    pub place: Place,

    pub last_word: Option<LastWord>,
}

/// How to give a release a value that prevails over all of its layers.
pub enum LastWord {
    /// In this list of an Application.
    Parameters(Spot),
    /// By a patch for this HelmRelease.
    Patch(Box<Manifest>, Written),
}

impl Release {
    /// The one that the command line describes.
    pub fn new(flags: &HelmFlags, options: &Options, drafts: &Drafts) -> Result<Self> {
        // A pipe can be read only once, and a chart is rendered many times.
        let read = |path: &PathBuf| ValuesLayer::parse(Arc::new(drafts.read(path)?)).map(Arc::new);
        Ok(Self {
            name: flags.release_name.as_deref().unwrap_or(DEFAULT_NAME).into(),
            namespace: options.namespace.as_deref().unwrap_or(UNNAMED_NAMESPACE).into(),
            layers: flags.values.iter().map(read).collect::<Result<_>>()?,
            assignments: flags.assignments.clone(),
            ..Self::default()
        })
    }

    pub(super) fn template<'t>(&'t self, chart: &'t Packed, mode: Mode) -> Template<'t> {
        Template {
            chart: &chart.path,
            release_name: &self.name,
            namespace: &self.namespace,
            values: self.layers.iter().map(|file| &*file.text).collect(),
            assignments: self.assignments.iter().collect(),
            mode,
        }
    }

    /// The user's values that an error must not quote: those named like credentials, and all that came through a pipe,
    /// as a decrypted file does.
    pub(super) fn secrets(&self, helm: &Helm) -> Secrets {
        let files = self.layers.iter().map(|file| (file.value.clone(), file.is_secret));
        let mut secrets = Secrets::default();
        for (values, is_piped) in files.chain([(self.assigned(helm).clone(), false)]) {
            for (key, value) in descendants(&values) {
                let is_secret = is_piped || names(&key).any(names_a_secret) || names_a_secret(&key.to_string());
                // A container's variable has its name beside its value.
                let of_variable = value["name"].as_str().is_some_and(names_a_secret).then(|| &value["value"]);
                secrets.extend(of_variable.or(is_secret.then_some(value)).and_then(as_credential));
            }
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
        self.evaluate("values: {{ toJson .Values }}", helm)
    }

    /// The JSON that a template prints after `values: `, given the release's assignments.
    pub fn evaluate(&self, template: &str, helm: &Helm) -> Result<Value> {
        let files =
            [("Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}"), ("templates/values.yaml", template)];
        let chart = Contents(files.map(|(path, text)| (path.into(), text.into())).into()).pack()?;
        let mode = Mode { includes_crds: false, checks_schema: true, knows_apis: false };
        let template = Template { values: Vec::new(), ..self.template(&chart, mode) };
        let printed = helm.template(template, Secrets::default)?;
        let json = printed.lines().find_map(|line| line.strip_prefix("values: ")).context("helm printed no values")?;
        Ok(serde_json::from_str(json)?)
    }
}

/// A small number is none, and hiding it would hide the line numbers of an error.
fn as_credential(value: &Value) -> Option<Vec<u8>> {
    let number = value.as_u64().filter(|number| *number >= 1000).map(|number| number.to_string());
    value.as_str().map(Vec::from).or(number.map(Vec::from))
}
