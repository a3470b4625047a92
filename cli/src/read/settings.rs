//! The policy's settings, as the command uses them.

use std::path::Path as FilePath;

use anyhow::{Result, bail};
use clusterfit_policy::json::Path;
use clusterfit_policy::settings::{Action, Phase, Platform, ProfileSource, Settings};

use crate::model::Options;
use crate::text::Source;
use crate::text::yaml::{self, Data};

/// Reads settings, bare or inside a Kubewarden policy.
pub fn read(path: &FilePath) -> Result<Settings> {
    let source = Source::read(path)?;
    let mut documents = yaml::parse(&source)?;
    documents.retain(|document| !matches!(document.data, Data::Null));
    let root = match documents.as_slice() {
        [] => return Ok(Settings::default()),
        [root] => root,
        [_, second, ..] => bail!(source.error(second.span.start, "settings must be one document")),
    };
    let node = root.at(&Path::of(&["spec", "settings"])).filter(|_| root.get("kind").is_some()).unwrap_or(root);
    let settings = Settings::parse(&node.to_json()).and_then(|settings| settings.check().map(|()| settings));
    settings.map_err(|error| source.error(node.locate(error.path()).start, format!("invalid settings: {error}")))
}

/// The settings under which the engine predicts the cluster.
pub(crate) fn for_prediction(options: &Options) -> Settings {
    let (mut settings, platform) = (options.settings.clone(), options.platform);
    let action = |is_checked| if is_checked { Action::Deny } else { Action::Ignore };
    (settings.platform, settings.phase) = (platform, Phase::Mutating);
    (settings.pods.action, settings.owners.action) = (action(options.has_profiles), action(options.checks_owners()));
    settings.pods.repairs = Some(options.repairs.kinds.clone());
    // OpenShift applies its SCCs to those whom our policy leaves alone too.
    if platform == Platform::OpenShift {
        settings.exempt = Default::default();
    }
    let pods = &mut settings.pods;
    pods.images.lookup = false;
    // On OpenShift, the SCCs in the files count as installed beside the built-in ones.
    for source in pods.profiles.iter_mut().flatten().filter(|_| platform == Platform::OpenShift) {
        if matches!(source, ProfileSource::Defaults) {
            *source = ProfileSource::Cluster;
        }
    }
    settings
}
