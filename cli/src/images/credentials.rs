//! The logins that `podman login` and `docker login` have stored.

use std::env::var_os;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use docker_credential::{DockerCredential, get_credential_from_reader};
use oci_client::Reference;
use oci_client::secrets::RegistryAuth;

/// The key under which Docker's credential helpers keep the login to Docker Hub.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

/// In the order in which podman reads them.
fn files() -> impl Iterator<Item = PathBuf> {
    let named = |variable| var_os(variable).map(PathBuf::from);
    let at_home = |folder| Some(dirs::home_dir()?.join(folder));
    let podman = |folder: PathBuf| folder.join("containers/auth.json");
    let files = [
        named("REGISTRY_AUTH_FILE"),
        named("XDG_RUNTIME_DIR").map(podman),
        // Where podman keeps root's logins.
        Some(PathBuf::from("/run/containers/0/auth.json")),
        named("XDG_CONFIG_HOME").or_else(|| at_home(".config")).map(podman),
        named("DOCKER_CONFIG").or_else(|| at_home(".docker")).map(|folder| folder.join("config.json")),
    ];
    files.into_iter().flatten()
}

pub fn for_image(reference: &Reference) -> RegistryAuth {
    let registry = reference.registry();
    let mut keys = vec![registry];
    if registry == "docker.io" {
        keys.push(DOCKER_HUB);
    }
    let stored = |file: &PathBuf, key| get_credential_from_reader(BufReader::new(File::open(file).ok()?), key).ok();
    match files().find_map(|file| keys.iter().find_map(|key| stored(&file, key))) {
        Some(DockerCredential::UsernamePassword(user, password)) => RegistryAuth::Basic(user, password),
        // Azure's registries issue these, and take one as the password of this user.
        Some(DockerCredential::IdentityToken(token)) => {
            RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".to_owned(), token)
        }
        None => RegistryAuth::Anonymous,
    }
}
