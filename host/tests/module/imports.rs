//! Imports go one way: no two modules of a crate, and no two files of a folder, need each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use clusterfit_host::in_repository;

type Imports = BTreeMap<String, BTreeSet<String>>;

/// The code of a file or of a whole folder, without its unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return std::fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]").next().unwrap().to_owned()
}

/// The first name of each path that follows `prefix`, also within braces.
fn named_after<'c>(code: &'c str, prefix: &str) -> Vec<&'c str> {
    let name = |text: &'c str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let names = code.split(prefix).skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').map(name).collect(),
        None => vec![name(rest)],
    });
    names.collect()
}

/// What each file or folder in `folder` imports of its siblings. `module` is the folder's path in its crate.
fn imports(folder: &Path, module: &str) -> Imports {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of_entry = |path: std::path::PathBuf| {
        let (name, code) = (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path));
        let relative = if path.is_dir() { "super::super::" } else { "super::" };
        let named = [named_after(&code, &format!("{module}::")), named_after(&code, relative)].concat();
        let others = named.into_iter().filter(|other| *other != name).map(str::to_owned).collect();
        (name, others)
    };
    entries.map(of_entry).collect()
}

/// What is left once everything that is in no circle has been peeled off.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|name, needs| {
            needs.retain(|other| before.contains_key(other));
            !needs.is_empty() && before.values().any(|theirs| theirs.contains(name))
        });
        if imports == before {
            return imports;
        }
    }
}

fn circles_under(folder: &Path, module: &str) -> Vec<(String, Imports)> {
    let mut found = vec![(folder.display().to_string(), circles(imports(folder, module)))];
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        found.extend(circles_under(&path, &format!("{module}::{}", path.file_name().unwrap().to_str().unwrap())));
    }
    found.retain(|(_, circles)| !circles.is_empty());
    found
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    for folder in ["src", "cli/src", "host/src"] {
        assert_eq!(circles_under(&in_repository(folder), "crate"), []);
    }
}

#[test]
fn each_folder_of_the_command_imports_only_those_before_it() {
    let order =
        ["text", "tools", "model", "read", "cluster", "judge", "trace", "cure", "diagnose", "report", "commands"];
    let mut imports = imports(&in_repository("cli/src"), "crate");
    for (position, folder) in order.iter().enumerate() {
        let later = Vec::from_iter(
            imports.remove(*folder).unwrap().into_iter().filter(|it| order[position..].contains(&&**it)),
        );
        assert_eq!(later, [""; 0], "{folder}");
    }
    assert_eq!(Vec::from_iter(imports.keys()), ["lib", "main"]);
}

#[test]
fn a_circle_is_found() {
    let folder = tempfile::tempdir().unwrap();
    for (name, code) in [("a.rs", "use crate::b::B;"), ("b.rs", "use super::{a, c};"), ("c.rs", "")] {
        std::fs::write(folder.path().join(name), code).unwrap();
    }
    assert_eq!(Vec::from_iter(circles_under(folder.path(), "crate")[0].1.keys()), ["a", "b"]);
}

#[test]
fn the_model_imports_only_json_and_text_and_wording_no_check() {
    let imports = imports(&in_repository("src"), "crate");
    assert_eq!(Vec::from_iter(&imports["model"]), ["json", "text"]);
    assert!(!imports["wording"].contains("checks") && !imports["checks"].contains("wording"));
}
