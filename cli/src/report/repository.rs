//! Names files as a code host knows them: from the root of the repository.

use std::path::{Path, PathBuf};

use super::diagnostic::Diagnostic;

pub(super) struct Repository {
    /// The checkout around the working folder, or else that folder.
    root: PathBuf,
}

impl Repository {
    pub fn around_working_folder() -> Self {
        let folder = Path::new(".").canonicalize().unwrap_or_default();
        let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(&folder);
        Self { root: root.to_owned() }
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        let inside = path.canonicalize().ok()?.strip_prefix(&self.root).ok()?.to_owned();
        Some(inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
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
            let folders = [Path::new("."), Path::new("charts"), &self.root, &self.root.join("charts")];
            let paths = folders.iter().map(|folder| folder.join(template.as_str()));
            paths.chain([template.path_in_chart().into()]).find_map(|path| Some((self.name_of(&path)?, 1)))
        };
        let as_named =
            || (found.file().replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").into(), found.line);
        own().or_else(of_object).or_else(of_template).unwrap_or_else(as_named)
    }
}
