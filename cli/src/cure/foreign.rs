//! The files that are not the user's to edit.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::model::{File, Role};
use crate::text::{Patterns, Repository, Source, pattern, real_path};
use crate::tools::IgnoreRules;

const VENDOR_FOLDERS: [&str; 7] =
    ["vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty", "upstream"];

static GENERATOR_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let notice =
        r"(?i)do(n't| not) (edit|modify)|@generated|auto(matically)?[- ]?generated|generated (by|from|with|file)";
    pattern(notice)
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Signed,
    Linked,
    Ignored,
    Vendored,
    Generated,
    /// It is no part of what a kustomization builds, and so of nothing that is printed.
    Stray,
    /// No repair of it can be proven.
    Unpatched,
}

impl Foreign {
    /// Why `--write` must leave a file as it is. Whoever names a file or a folder knows what kind it is.
    pub fn on_disk(file: &File, named: &[PathBuf]) -> Option<Self> {
        let path = file.source.path.as_deref()?;
        let real = real_path(path);
        // A named link may come from a pattern such as `*.yaml`, and its target may be anyone's.
        let is_sound = |named: &&PathBuf| named.is_dir() || Repository::around(named).holds(named);
        let roots = named.iter().filter(is_sound).map(|named| real_path(named));
        match roots.filter(|root| real.starts_with(root)).max() {
            _ if file.is_signed() => Some(Self::Signed),
            None => Some(Self::Linked),
            Some(root) if root == real => None,
            Some(root) => Self::below(&root, &real, &file.source),
        }
    }

    /// The same for any text, such as a template or a values file.
    pub fn of_source(source: &Arc<Source>, named: &[PathBuf]) -> Option<Self> {
        let bare = File { source: source.clone(), manifests: Vec::new(), role: Role::Plain, home: None };
        Self::on_disk(&File::parse(Source::clone(source)).unwrap_or(bare), named)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Signed => "SOPS has signed all of it, and would not open it after any edit",
            Self::Linked => "it is outside what you named, or a link leads there",
            Self::Ignored => "Git ignores it, so an edit could not be undone",
            Self::Vendored => "it is a copy of someone else's file",
            Self::Generated => "a program writes it, so change what it is made from",
            Self::Unpatched => "a kustomization that was not built may give it other IDs or volumes",
            Self::Stray => "the kustomization beside it does not use it",
        }
    }

    fn below(root: &Path, file: &Path, source: &Source) -> Option<Self> {
        let inside = file.strip_prefix(root).ok()?;
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
        let is_vendors = |folder: &Path| VENDOR_FOLDERS.iter().any(|name| folder.ends_with(name));
        let is_named_generated = inside.to_string_lossy().split(['/', '\\', '.', '_', '-']).any(|it| it == "generated");
        let mut header = source.text.lines().take_while(|line| line.starts_with(['#', '-']) || line.trim().is_empty());
        if IgnoreRules::below(root).ignore(inside, false) {
            Some(Self::Ignored)
        } else if folders.any(|it| is_vendors(it) || it.join(".git").exists()) || is_marked(file, "linguist-vendored") {
            Some(Self::Vendored)
        } else if is_named_generated
            || header.any(|line| GENERATOR_NOTICE.is_match(line))
            || is_marked(file, "linguist-generated")
        {
            Some(Self::Generated)
        } else {
            None
        }
    }
}

/// Whether a `.gitattributes` of the repository gives the file this attribute.
fn is_marked(file: &Path, attribute: &str) -> bool {
    let repository = Repository::around(file);
    let lists = file.ancestors().skip(1).map(|folder| (folder, folder.join(".gitattributes")));
    lists.filter(|(_, list)| repository.holds(list)).any(|(folder, list)| {
        let text = Source::read(&list).map(|source| source.text).unwrap_or_default();
        let pattern = |line: &str| {
            let mut words = line.split_whitespace();
            let (pattern, setting) = (words.next()?, words.rfind(|word| word.contains(attribute))?);
            let is_set = setting.trim_end_matches("=true") == attribute;
            Some(format!("{}{pattern}", if is_set { "" } else { "!" }))
        };
        let patterns = Vec::from_iter(text.lines().filter_map(pattern));
        Patterns::new(folder, patterns.iter().map(String::as_str)).is_ok_and(|marked| marked.matches(file, false))
    })
}

impl Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let way_out = match self {
            Self::Signed => "Make the change with `sops edit`.",
            Self::Linked => "Name its target to edit it.",
            Self::Vendored => "Use --format kustomize. To edit it all the same, name the file.",
            Self::Ignored | Self::Generated | Self::Unpatched => "To edit it all the same, name the file.",
            Self::Stray => "Use --write, or name the file.",
        };
        write!(f, "{}. {way_out}", self.reason())
    }
}
