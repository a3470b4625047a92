//! Names files as a code host knows them: from the root of the repository.

use std::path::Path;

use super::diagnostic::Diagnostic;
use crate::text::{Failure, Repository};

pub(super) struct HostedNames(Repository);

impl HostedNames {
    pub fn around_working_folder() -> Self {
        Self(Repository::around(Path::new(".")))
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        Some(with_slashes(&self.0.path_to(path)?.to_string_lossy()))
    }

    pub fn of_failure(&self, failure: &Failure) -> (String, usize) {
        // A chart has no line, and a host annotates only files.
        let file = |path: &Path| if path.is_dir() { path.join("Chart.yaml") } else { path.to_owned() };
        let name = failure.path.as_deref().and_then(|path| self.name_of(&file(path)));
        (name.unwrap_or_else(|| with_slashes(&failure.file)), failure.line.unwrap_or(1))
    }

    /// The file and the line to annotate.
    pub fn file_and_line(&self, found: &Diagnostic<'_>) -> (String, usize) {
        let own = || Some((self.name_of(found.source.path.as_ref()?)?, found.line));
        let of_object = || {
            let (source, line) = found.object.place();
            Some((self.name_of(source.path.as_ref()?)?, line))
        };
        // What `helm template` has piped in names its templates, though not their lines.
        let of_template = || {
            let template = found.object.manifest.provenance.template.as_ref()?;
            let folders = [Path::new("."), Path::new("charts"), self.0.root(), &self.0.root().join("charts")];
            let paths = folders.iter().map(|folder| folder.join(template.as_str()));
            paths.chain([template.path_in_chart().into()]).find_map(|path| Some((self.name_of(&path)?, 1)))
        };
        own().or_else(of_object).or_else(of_template).unwrap_or_else(|| (with_slashes(found.file()), found.line))
    }
}

fn with_slashes(name: &str) -> String {
    name.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").into()
}
