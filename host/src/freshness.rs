//! Cargo does not rebuild `policy.wasm` for a test, so the tests find out for themselves that it is out of date.

use std::path::Path;

use anyhow::{Result, ensure};
use walkdir::WalkDir;

/// What the module is built from, relative to the repository.
const SOURCES: [&str; 3] = ["src", "Cargo.toml", "Cargo.lock"];

/// Fails if a source has changed since `make policy.wasm` last wrote the module.
pub fn ensure_fresh(module: &Path, repository: &Path) -> Result<()> {
    let built = module.metadata()?.modified()?;
    for entry in SOURCES.iter().flat_map(|source| WalkDir::new(repository.join(source))) {
        let entry = entry?;
        // An editor's swap file changes its folder too, so only the files that the compiler reads count.
        let is_source = entry.depth() == 0 || entry.path().extension().is_some_and(|extension| extension == "rs");
        ensure!(
            !is_source || entry.file_type().is_dir() || entry.metadata()?.modified()? <= built,
            "policy.wasm is older than {}. Run `make policy.wasm` first, or use `make test`.",
            entry.path().strip_prefix(repository)?.display()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn a_module_is_stale_once_any_of_its_sources_is_newer() {
        let repository = tempfile::tempdir().unwrap();
        let save = |path: &str, second| {
            let file = File::create(repository.path().join(path)).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        };
        let check = || ensure_fresh(&repository.path().join("policy.wasm"), repository.path());
        let sources = ["src/pods/judge.rs", "Cargo.toml", "Cargo.lock"];
        std::fs::create_dir_all(repository.path().join("src/pods")).unwrap();
        sources.iter().for_each(|source| save(source, 100));
        save("policy.wasm", 100);
        save("src/.judge.rs.swp", 200);
        check().unwrap();
        for source in sources {
            save(source, 101);
            assert!(check().unwrap_err().to_string().starts_with(&format!("policy.wasm is older than {source}.")));
            save(source, 100);
        }
    }
}
