//! The Go files that an operator is built from: no tests, and no code of other modules.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use super::packages::{GoFile, Module};
use crate::read::walk::{Sought, Walk, Walked};
use crate::text::{Failures, Patterns, Repository, Source, real_path, shortened, shown_path};

const GO: Sought = Sought { is_wanted, is_whole: |_| false, is_unwanted: is_not_built };
const NOT_BUILT: [&str; 7] = ["vendor", "testdata", "test", "tests", "e2e", "testing", "mocks"];
/// Generated clients and listers are smaller, and tell what type a value has. Larger files are copies and tables.
const MAX_GENERATED_BYTES: usize = 16 << 10;
const MAX_FILE_BYTES: usize = 4 << 20;

static GENERATED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^// Code generated .*DO NOT EDIT").expect("the pattern is valid"));
static FOR_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?mRx) ^//go:build\ (ignore|tools|e2e|integration|tests?)\s*$
            | ^(import\ |\s+)(\S+\ )?"(testing|github\.com/onsi/(ginkgo|gomega)[^"]*)"\s*$"#,
    )
    .expect("the pattern is valid")
});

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
        if FOR_TESTS.is_match(&source.text) || (size > MAX_GENERATED_BYTES && GENERATED.is_match(&source.text)) {
            return Ok(None);
        }
        let (name, limit) = (&source.name, MAX_FILE_BYTES >> 20);
        ensure!(size <= MAX_FILE_BYTES, "{name} is larger than the limit of {limit} MiB for Go source; exclude it");
        Ok(Some(GoFile::new(source, &folder_of(path), &modules)))
    };
    let files = Vec::from_iter(paths.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten());
    ensure!(
        !files.is_empty(),
        "--source holds no Go code besides tests. For an operator in another language, use --owners-from or --live"
    );
    Ok(files)
}

fn is_wanted(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name == "go.mod" || (name.ends_with(".go") && !name.ends_with("_test.go") && !name.starts_with('_'))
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
