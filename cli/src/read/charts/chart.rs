//! One release of a chart, ready to be rendered again with other values.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use super::layer::ValuesLayer;
use super::package::Package;
use super::release::{Installer, Purpose, Release};
use super::rendering::Rendering;
use super::shelf::Prepared;
use super::values::{Values, ValuesEdit, assignment};
use crate::model::{File, Role};
use crate::text::{Source, shown_path};
use crate::tools::Memo;
use crate::tools::helm::{Assignment, Mode, next_step};

pub struct Chart {
    /// As the user named it.
    pub name: String,
    pub(crate) package: Arc<Package>,
    /// With the release's values alone.
    pub(crate) rendering: Arc<Rendering>,
    pub(crate) prepared: Arc<Prepared>,
    pub(crate) release: Release,
    values: OnceLock<Values>,
    /// By the text of their values. None where Helm has refused them.
    probes: Memo<String, Option<Arc<Rendering>>>,
}

impl Chart {
    pub fn open(prepared: Arc<Prepared>, release: Release) -> Result<Self> {
        let name = &prepared.name;
        let rendering = render(&prepared, &release, usual_mode(&prepared), &[], &[]).map_err(|cause| {
            let step = next_step(&cause.to_string(), name).filter(|_| matches!(release.purpose, Purpose::Named));
            let step = step.map(|step| format!("\n  {step}")).unwrap_or_default();
            anyhow!("helm cannot render {name}: {cause:#}{step}")
        })?;
        Ok(Self::new(prepared, release, rendering.into()))
    }

    fn new(prepared: Arc<Prepared>, release: Release, rendering: Arc<Rendering>) -> Self {
        let (name, package, (values, probes)) = (prepared.name.clone(), prepared.package.clone(), Default::default());
        Self { name, package, rendering, prepared, release, values, probes }
    }

    /// The same chart with one more values file, which `rendering` was made with.
    pub(crate) fn with_values(&self, text: &str, rendering: Arc<Rendering>) -> Result<Self> {
        let mut release = self.release.clone();
        release.layers.push(Arc::new(ValuesLayer::parse(Arc::new(Source::new("<printed values>", text.into())))?));
        Ok(Self::new(self.prepared.clone(), release, rendering))
    }

    /// None unless something in the repository installs it.
    pub fn installer(&self) -> Option<&Installer> {
        match &self.release.purpose {
            Purpose::Installed(installer) => Some(installer),
            _ => None,
        }
    }

    /// The objects that the chart renders with the release's values.
    pub fn file(&self) -> &File {
        &self.rendering.file
    }

    /// Whether `values.schema.json` was passed over, because Helm would have loaded part of it from elsewhere.
    pub fn skips_schema(&self) -> bool {
        !self.mode().checks_schema
    }

    pub(crate) fn values(&self) -> &Values {
        let assigned = || self.release.assigned(&self.prepared.helm).clone();
        self.values.get_or_init(|| Values::new(&self.package, &self.release.layers, assigned()))
    }

    /// Renders as an installation would, with this text as the last values file.
    pub(crate) fn render(&self, values: &str) -> Result<Rendering> {
        self.render_in(self.mode(), values, &[])
    }

    /// The same, as plain `helm template` would.
    pub(crate) fn render_without_apis(&self, values: &str) -> Result<Rendering> {
        self.render_in(Mode { knows_apis: false, ..self.mode() }, values, &[])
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
            self.render_in(Mode { includes_crds: false, checks_schema, ..self.mode() }, &values, &assignments)
        };
        let render = || match probe(!self.package.has_schema()) {
            // Helm can skip the schema since 3.16.
            Err(cause) if cause.to_string().contains("unknown flag") => probe(true),
            result => result,
        };
        self.probes.get(values.clone(), || render().ok().map(Arc::new))
    }

    /// Renders the release from another version of its chart, for OpenShift or for a cluster without its APIs.
    pub(crate) fn render_from(&self, chart: &Prepared, knows_apis: bool) -> Result<Rendering> {
        render(chart, &self.release, Mode { knows_apis, ..self.mode() }, &[], &[])
    }

    fn mode(&self) -> Mode {
        usual_mode(&self.prepared)
    }

    fn render_in(&self, mode: Mode, values: &str, assignments: &[Assignment]) -> Result<Rendering> {
        render(&self.prepared, &self.release, mode, &[values], assignments)
    }
}

fn usual_mode(chart: &Prepared) -> Mode {
    Mode { includes_crds: true, knows_apis: true, checks_schema: chart.checks_schema }
}

fn render(chart: &Prepared, release: &Release, mode: Mode, values: &[&str], more: &[Assignment]) -> Result<Rendering> {
    let mut template = release.template(&chart.packed, mode);
    template.values.extend(values);
    template.assignments.extend(more);
    let mut text = chart.helm.template(template, || release.secrets(&chart.helm))?;
    let (name, unit) = match &release.purpose {
        Purpose::Named => (chart.name.clone(), chart.name.clone().into()),
        Purpose::Test(file) => (shown_path(file), file.clone()),
        Purpose::Installed(it) => (format!("{} in {}", it.name, it.place.source.name), it.unit.clone()),
    };
    let source = |text| Source::new(&format!("{name} (rendered)"), text);
    if let Some(post_renderer) = &release.post_renderer {
        text = post_renderer(&File::parse(source(text))?)?;
    }
    let mut rendering = Rendering::parse(source(text))?;
    (rendering.file.role, rendering.file.home) = (Role::Rendered(unit), release.home.clone());
    Ok(rendering)
}
