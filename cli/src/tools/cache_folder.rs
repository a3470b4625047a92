//! The folders in which downloads are kept.

use std::path::{Path, PathBuf};

pub fn cache_folder(name: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os("CLUSTERFIT_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("clusterfit")))?.join(name);
    // A cache that may only be read is still of use.
    drop(make_private(&folder));
    Some(folder)
}

/// Its entries hold parts of private images and charts, and their names tell which were read.
fn make_private(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    #[cfg(unix)]
    std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
