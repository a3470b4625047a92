//! One chart that the user named, ready to be rendered again with other values.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use clusterfit_policy::json;

use super::api_versions::confine_to_served;
use super::contents::{Contents, Packed};
use super::helm::{Assignment, Helm, Mode, next_step};
use super::package::{Package, is_in_registry};
use super::rendering::Rendering;
use super::values::{Change, Values, ValuesFile};
use crate::model::File;
use crate::text::{Source, shown_path};

pub struct Chart {
    /// As the user named it.
    pub name: String,
    pub(crate) package: Arc<Package>,
    /// With the user's values alone.
    pub(crate) rendering: Arc<Rendering>,
    /// What Helm reads.
    packed: Arc<Packed>,
    helm: Arc<Helm>,
    mode: Mode,
    /// The values file that the search has found, which follows the user's own.
    cure: Option<Arc<ValuesFile>>,
    /// The keys that the search could not unset, because the schema refuses that.
    pub(crate) required: BTreeSet<json::Path>,
    values: OnceLock<Values>,
    /// By the text of their values. None where Helm has refused them.
    probes: Mutex<HashMap<String, Option<Arc<Rendering>>>>,
    renders: AtomicUsize,
}

impl Chart {
    /// `named` is a folder, an archive or an `oci://` reference.
    pub fn open(named: &Path, helm: Arc<Helm>) -> Result<Self> {
        let name = shown_path(named);
        let explain = |verb: &str, cause: anyhow::Error| {
            let step = next_step(&cause.to_string(), &name).map(|step| format!("\n  {step}")).unwrap_or_default();
            anyhow!("helm cannot {verb} {name}: {cause:#}{step}")
        };
        let unreadable = || format!("cannot read the chart {name}");
        let mut contents = if is_in_registry(named) {
            helm.pull(named).map_err(|cause| explain("pull", cause))?
        } else {
            Contents::read(named).with_context(unreadable)?
        };
        let package = Package::of(&contents, named).with_context(unreadable)?;
        confine_to_served(&mut contents);
        let packed = Arc::new(contents.pack()?);
        let mode = Mode { includes_crds: true, knows_apis: true, checks_schema: !package.has_remote_schema() };
        let text = helm.template(&packed, &[], &[], mode).map_err(|cause| explain("render", cause))?;
        let rendering = Arc::new(parse(&name, text)?);
        let (package, renders) = (Arc::new(package), AtomicUsize::new(1));
        let (cure, required, values, probes) = Default::default();
        Ok(Self { name, package, rendering, packed, helm, mode, cure, required, values, probes, renders })
    }

    /// The same chart with one more values file, which `rendering` was made with.
    pub(crate) fn with_values(
        &self,
        text: &str,
        rendering: Arc<Rendering>,
        required: BTreeSet<json::Path>,
    ) -> Result<Self> {
        Ok(Self {
            name: self.name.clone(),
            package: self.package.clone(),
            rendering,
            packed: self.packed.clone(),
            helm: self.helm.clone(),
            mode: self.mode,
            cure: Some(Arc::new(ValuesFile::parse(Arc::new(Source::new("<printed values>", text.into())))?)),
            required,
            values: OnceLock::new(),
            probes: Mutex::default(),
            renders: AtomicUsize::new(0),
        })
    }

    /// The objects that the chart renders with the user's values.
    pub fn file(&self) -> &File {
        &self.rendering.file
    }

    /// Whether `values.schema.json` was passed over, because Helm would have loaded part of it from elsewhere.
    pub fn skips_schema(&self) -> bool {
        !self.mode.checks_schema
    }

    /// Whether the values include those that the search has found.
    pub(crate) fn is_searched(&self) -> bool {
        self.cure.is_some()
    }

    pub(crate) fn renders(&self) -> usize {
        self.renders.load(Ordering::Relaxed)
    }

    pub(crate) fn values(&self) -> &Values {
        self.values.get_or_init(|| {
            let files = Vec::from_iter(self.helm.values_files().iter().chain(&self.cure).cloned());
            Values::new(&self.package, &files, self.helm.assigned().clone())
        })
    }

    /// Renders as an installation would, with this text as the last values file.
    pub(crate) fn render(&self, values: &str) -> Result<Rendering> {
        self.render_in(self.mode, values, &[])
    }

    /// The same, as plain `helm template` would.
    pub(crate) fn render_without_apis(&self, values: &str) -> Result<Rendering> {
        self.render_in(Mode { knows_apis: false, ..self.mode }, values, &[])
    }

    /// Renders values that nobody will install, and so need not fit the schema.
    pub(crate) fn render_probe(&self, changes: &[Change]) -> Option<Arc<Rendering>> {
        let values = self.values().file_for(changes);
        // No values file overrides what the user has given with --set.
        let assignments = Vec::from_iter(changes.iter().filter_map(|change| match change {
            Change::Set(key, value) if self.values().is_assigned(key) => Assignment::of(key, value),
            _ => None,
        }));
        let probe = |checks_schema| {
            self.render_in(Mode { includes_crds: false, checks_schema, ..self.mode }, &values, &assignments)
        };
        let render = || match probe(!self.package.has_schema()) {
            // Helm can skip the schema since 3.16.
            Err(cause) if cause.to_string().contains("unknown flag") => probe(true),
            result => result,
        };
        self.probes.lock().ok()?.entry(values.clone()).or_insert_with(|| render().ok().map(Arc::new)).clone()
    }

    fn render_in(&self, mode: Mode, values: &str, assignments: &[Assignment]) -> Result<Rendering> {
        self.renders.fetch_add(1, Ordering::Relaxed);
        let files = Vec::from_iter(self.cure.iter().map(|cure| cure.source.text.as_str()).chain([values]));
        parse(&self.name, self.helm.template(&self.packed, &files, assignments, mode)?)
    }
}

fn parse(name: &str, text: String) -> Result<Rendering> {
    Rendering::parse(Source::new(&format!("{name} (rendered)"), text))
}
