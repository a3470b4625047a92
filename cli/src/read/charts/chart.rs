//! One chart that the user named, ready to be rendered again with other values.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};

use super::api_versions::confine_to_served;
use super::contents::{Contents, Packed};
use super::package::{Package, is_in_registry};
use super::release::{HelmFlags, Release};
use super::rendering::Rendering;
use super::values::{Values, ValuesEdit, ValuesFile, assignment};
use crate::model::{File, Role};
use crate::text::{Source, shown_path};
use crate::tools::PrivateFolder;
use crate::tools::helm::{Assignment, Helm, Mode, next_step};

pub struct Chart {
    /// As the user named it.
    pub name: String,
    pub(crate) package: Arc<Package>,
    /// With the release's values alone.
    pub(crate) rendering: Arc<Rendering>,
    /// What Helm reads.
    packed: Arc<Packed>,
    helm: Arc<Helm>,
    release: Release,
    mode: Mode,
    values: OnceLock<Values>,
    /// By the text of their values. None where Helm has refused them.
    probes: Mutex<HashMap<String, Option<Arc<Rendering>>>>,
}

impl Chart {
    /// `named` is a folder, an archive or an `oci://` reference, for which `flags` say how to pull it.
    pub fn open(named: &Path, flags: &HelmFlags, helm: Arc<Helm>, release: Release) -> Result<Self> {
        let name = shown_path(named);
        let explain = |verb: &str, cause: anyhow::Error| {
            let step = next_step(&cause.to_string(), &name).map(|step| format!("\n  {step}")).unwrap_or_default();
            anyhow!("helm cannot {verb} {name}: {cause:#}{step}")
        };
        let unreadable = || format!("cannot read the chart {name}");
        let mut contents = if is_in_registry(named) {
            let folder = PrivateFolder::new()?;
            let archive = helm.pull(named, flags.chart_version.as_deref(), flags.plain_http, &folder);
            archive.and_then(|archive| Contents::read(&archive)).map_err(|cause| explain("pull", cause))?
        } else {
            Contents::read(named).with_context(unreadable)?
        };
        let package = Arc::new(Package::of(&contents, named).with_context(unreadable)?);
        confine_to_served(&mut contents);
        let packed = Arc::new(contents.pack()?);
        let mode = Mode { includes_crds: true, knows_apis: true, checks_schema: !package.has_remote_schema() };
        let text = helm.template(release.template(&packed, mode), || release.secrets(&helm));
        let rendering = Arc::new(parse(&name, text.map_err(|cause| explain("render", cause))?)?);
        let (values, probes) = Default::default();
        Ok(Self { name, package, rendering, packed, helm, release, mode, values, probes })
    }

    /// The same chart with one more values file, which `rendering` was made with.
    pub(crate) fn with_values(&self, text: &str, rendering: Arc<Rendering>) -> Result<Self> {
        let mut release = self.release.clone();
        release.layers.push(Arc::new(ValuesFile::parse(Arc::new(Source::new("<printed values>", text.into())))?));
        Ok(Self {
            name: self.name.clone(),
            package: self.package.clone(),
            rendering,
            packed: self.packed.clone(),
            helm: self.helm.clone(),
            release,
            mode: self.mode,
            values: OnceLock::new(),
            probes: Mutex::default(),
        })
    }

    /// The objects that the chart renders with the release's values.
    pub fn file(&self) -> &File {
        &self.rendering.file
    }

    /// Whether `values.schema.json` was passed over, because Helm would have loaded part of it from elsewhere.
    pub fn skips_schema(&self) -> bool {
        !self.mode.checks_schema
    }

    pub(crate) fn values(&self) -> &Values {
        let assigned = || self.release.assigned(&self.helm).clone();
        self.values.get_or_init(|| Values::new(&self.package, &self.release.layers, assigned()))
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
    pub(crate) fn render_probe(&self, edits: &[ValuesEdit]) -> Option<Arc<Rendering>> {
        let values = self.values().file_for(edits);
        // No values file overrides what the user has given with --set.
        let assignments = Vec::from_iter(edits.iter().filter_map(|edit| match edit {
            ValuesEdit::Set(key, value) if self.values().is_assigned(key) && !value.is_null() => {
                Some(assignment(key, value))
            }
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
        let mut template = self.release.template(&self.packed, mode);
        template.values.push(values);
        template.assignments.extend(assignments);
        parse(&self.name, self.helm.template(template, || self.release.secrets(&self.helm))?)
    }
}

fn parse(name: &str, text: String) -> Result<Rendering> {
    let mut rendering = Rendering::parse(Source::new(&format!("{name} (rendered)"), text))?;
    rendering.file.role = Role::Rendered(name.into());
    Ok(rendering)
}
