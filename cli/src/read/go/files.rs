//! The Go files that an operator is built from: no tests, and no code of other modules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use super::packages::{GoFile, Module};
use crate::read::walk::{Sought, Walk, Walked};
use crate::text::{Failures, Patterns, Repository, Source, pattern, real_path, shortened, shown_path};

const GO: Sought = Sought { is_wanted, is_whole: |_| false, is_unwanted: is_not_built };
const NOT_BUILT: [&str; 2] = ["vendor", "testdata"];
/// A package in one of these counts only if other code imports it.
const OF_TESTS: [&str; 5] = ["test", "tests", "e2e", "testing", "mocks"];
const OTHER_SYSTEMS: [&str; 3] = ["_windows.go", "_darwin.go", "_freebsd.go"];
/// Generated clients and listers are smaller, and tell what type a value has. Larger files are copies and tables.
const MAX_GENERATED_BYTES: usize = 16 << 10;
const MAX_FILE_BYTES: usize = 4 << 20;

static GENERATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^// Code generated .*DO NOT EDIT"));
static NOT_IN_A_POD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mRx) ^//go:build\ (ignore|tools|e2e|integration|tests?|windows|darwin|!linux)\s*$
            | ^(import\ |\s+)(\S+\ )?"(testing|github\.com/onsi/(ginkgo|gomega)[^"]*)"\s*$"#,
    )
});

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^(import |[ \t]*)(?:\S+ )?"([^"\n]+/[^"\n]+)""#));

pub fn go_files(folders: &[PathBuf], excluded: &Patterns) -> Result<Vec<GoFile>> {
    for folder in folders {
        ensure!(
            folder.is_dir(),
            "--source needs the folder of an operator's Go source, and {} is none",
            shown_path(folder)
        );
    }
    let walk = Walk { paths: folders, excluded, follows_ignore_rules: true, sought: GO };
    let Walked { found, failures, .. } = walk.run();
    ensure!(failures.is_empty(), Failures(failures));
    let (listings, paths): (Vec<_>, Vec<_>) = found.into_iter().partition(|path| path.ends_with("go.mod"));
    let mut modules = Vec::new();
    for listing in listings.iter().chain(&Vec::from_iter(folders.iter().filter_map(|it| go_mod_above(it)))) {
        modules.extend(Module::of(folder_of(listing), &Source::read(listing)?));
    }
    modules.extend(folders.iter().map(|folder| Module { folder: real_path(folder), path: String::new() }));
    let read = |path: &PathBuf| -> Result<_> {
        let source = Source::read(&shortened(path.components().filter(|it| it.as_os_str() != ".").collect()))?;
        let size = source.text.len();
        if NOT_IN_A_POD.is_match(&source.text) || (size > MAX_GENERATED_BYTES && GENERATED.is_match(&source.text)) {
            return Ok(None);
        }
        let (name, limit) = (&source.name, MAX_FILE_BYTES >> 20);
        ensure!(size <= MAX_FILE_BYTES, "{name} is larger than the limit of {limit} MiB for Go source; exclude it");
        let inside = folders.iter().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let is_of_tests = inside.iter().any(|name| OF_TESTS.iter().any(|known| name == *known));
        Ok(Some((GoFile::new(source, &folder_of(path), &modules), is_of_tests)))
    };
    let files = without_tests(paths.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    ensure!(
        !files.is_empty(),
        "--source holds no Go code besides tests. For an operator in another language, use --owners-from or --live"
    );
    Ok(files)
}

/// Each file comes with whether its folder is named as one for tests.
fn without_tests(files: Vec<(GoFile, bool)>) -> Vec<GoFile> {
    let (mut of_tests, mut reached): (Vec<_>, Vec<_>) = files.into_iter().partition(|(_, is_of_tests)| *is_of_tests);
    let mut kept = Vec::new();
    while !reached.is_empty() && !of_tests.is_empty() {
        let imports = reached.iter().flat_map(|(file, _)| IMPORT.captures_iter(&file.source.text));
        let imported = HashSet::<_>::from_iter(imports.map(|found| found[2].to_owned()));
        kept.append(&mut reached);
        reached.extend(of_tests.extract_if(.., |(file, _)| imported.contains(&file.package)));
    }
    kept.into_iter().chain(reached).map(|(file, _)| file).collect()
}

fn is_wanted(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_left_out = name.starts_with('_') || OTHER_SYSTEMS.iter().chain(&["_test.go"]).any(|end| name.ends_with(end));
    name == "go.mod" || (name.ends_with(".go") && !is_left_out)
}

fn is_not_built(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('_') || NOT_BUILT.contains(&&*name)
}

fn folder_of(file: &Path) -> PathBuf {
    real_path(file.parent().unwrap_or(file))
}

fn go_mod_above(folder: &Path) -> Option<PathBuf> {
    let repository = Repository::around(folder);
    real_path(folder).ancestors().map(|above| above.join("go.mod")).find(|listing| repository.holds(listing))
}
