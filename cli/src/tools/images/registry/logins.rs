//! The logins that `podman login` and `docker login` have stored.

use std::collections::BTreeMap;
use std::iter::once_with;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use oci_spec::distribution::Reference;
use serde::Deserialize;

use super::{folders, helper};
use crate::text::shown_path;

/// Docker's key, podman's key, and two that people type.
const DOCKER_HUB: [&str; 4] = ["https://index.docker.io/v1/", "docker.io", "index.docker.io", "registry-1.docker.io"];

#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
    /// The file or the helper that gave it, for messages.
    pub origin: String,
}

impl Login {
    /// Azure's registries issue these, and take one as the password of this user.
    fn of_identity_token(token: &str, origin: String) -> Self {
        Self { user: "00000000-0000-0000-0000-000000000000".to_owned(), password: token.to_owned(), origin }
    }
}

/// An item of `credential-helpers` in `registries.conf`.
#[derive(Clone, Deserialize)]
pub enum Keeper {
    #[serde(rename = "containers-auth.json")]
    Files,
    #[serde(untagged)]
    Helper(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoginFile {
    auths: Option<BTreeMap<String, Entry>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    auth: Option<String>,
    username: Option<String>,
    password: Option<String>,
    identitytoken: Option<String>,
}

pub fn find(reference: &Reference, keepers: &[Keeper]) -> Result<Option<Login>> {
    first_login(keepers.iter().map(|keeper| match keeper {
        Keeper::Files => first_login(files().map(|path| in_file(&path, reference))),
        Keeper::Helper(name) => in_helper(name, reference.registry()),
    }))
}

/// A place that fails does not hide a login in a later one. If there is none, the first failure is the answer.
fn first_login(places: impl Iterator<Item = Result<Option<Login>>>) -> Result<Option<Login>> {
    let mut outcome = Ok(None);
    for found in places {
        if let Ok(Some(_)) = found {
            return found;
        }
        outcome = outcome.and(found);
    }
    outcome
}

/// In the order in which podman reads them.
fn files() -> impl Iterator<Item = PathBuf> {
    let runtime = folders::from_variable("XDG_RUNTIME_DIR").map(|folder| folder.join("containers"));
    // Where podman keeps root's logins.
    let podman = runtime.into_iter().chain(["/run/containers/0".into()]).chain(folders::podman_user().take(1));
    let named = folders::from_variable("REGISTRY_AUTH_FILE").into_iter();
    let docker = folders::docker_user().map(|folder| folder.join("config.json"));
    named.chain(podman.map(|folder| folder.join("auth.json"))).chain(docker)
}

fn keys_of(registry: &str) -> Vec<&str> {
    if DOCKER_HUB.contains(&registry) { DOCKER_HUB.into() } else { vec![registry] }
}

fn in_file(path: &Path, reference: &Reference) -> Result<Option<Login>> {
    let Some(file) = LoginFile::read(path)? else { return Ok(None) };
    let (auths, helpers) = (file.auths.unwrap_or_default(), file.cred_helpers.unwrap_or_default());
    let (registry, host_keys) = (reference.registry(), keys_of(reference.registry()));
    let in_entry = |key: &str| auths.get(key).map_or(Ok(None), |entry| entry.login(shown_path(path).to_string()));

    // podman keeps logins by repository and by namespace too.
    let name = format!("{registry}/{}", reference.repository());
    let narrow_keys = std::iter::successors(Some(name.as_str()), |key| Some(key.rsplit_once('/')?.0));
    let narrow_keys = narrow_keys.filter(|key| key.contains('/'));
    // Older versions of Docker wrote an address.
    let is_its_address = |key: &&str| {
        let address = key.strip_prefix("https://").or_else(|| key.strip_prefix("http://"));
        address.and_then(|address| address.split('/').next()).is_some_and(|host| host_keys.contains(&host))
    };
    let wide_keys = host_keys.iter().copied().chain(auths.keys().map(String::as_str).filter(is_its_address));

    // An empty name switches the store off for this registry.
    let own_helper = host_keys.iter().find_map(|key| helpers.get(*key)).map(String::as_str);
    let store = file.creds_store.as_deref().filter(|_| own_helper.is_none());
    let ask =
        |name: Option<&str>| name.filter(|name| !name.is_empty()).map_or(Ok(None), |name| in_helper(name, registry));
    let places = once_with(|| ask(own_helper)).chain(narrow_keys.map(in_entry)).chain(once_with(|| ask(store)));
    first_login(places.chain(wide_keys.map(in_entry)))
}

fn in_helper(name: &str, registry: &str) -> Result<Option<Login>> {
    let program = format!("docker-credential-{name}");
    for key in keys_of(registry) {
        let stored = helper::get(&program, key).with_context(|| format!("the credential helper {program} failed"))?;
        match stored {
            Some(stored) if stored.username == "<token>" => {
                return Ok(Some(Login::of_identity_token(&stored.secret, program)));
            }
            Some(stored) => return Ok(Some(Login { user: stored.username, password: stored.secret, origin: program })),
            None => {}
        }
    }
    Ok(None)
}

impl LoginFile {
    fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Ok(bytes) if bytes.trim_ascii().is_empty() => return Ok(None),
            // Root's folder is closed to other users, so they cannot tell whether it has the file.
            Err(_) if !path.exists() => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", shown_path(path)))?,
        };
        // The parser's own message may quote a password.
        serde_json::from_slice(&bytes)
            .map_err(|error| anyhow!("{} is not valid at line {}", shown_path(path), error.line()))
    }
}

impl Entry {
    fn login(&self, origin: String) -> Result<Option<Login>> {
        let given = |field: &Option<String>| field.clone().filter(|text| !text.is_empty());
        if let Some(token) = given(&self.identitytoken) {
            return Ok(Some(Login::of_identity_token(&token, origin)));
        }
        let Some(auth) = given(&self.auth) else {
            return Ok(given(&self.username).zip(given(&self.password)).map(|(user, password)| Login {
                user,
                password,
                origin,
            }));
        };
        let decoded = BASE64_STANDARD_NO_PAD.decode(auth.replace(['=', '\r', '\n'], "")).unwrap_or_default();
        let Some((user, password)) = str::from_utf8(&decoded).ok().and_then(|pair| pair.split_once(':')) else {
            bail!("its entry in {origin} is not USER:PASSWORD in base64");
        };
        Ok(Some(Login { user: user.to_owned(), password: password.to_owned(), origin }))
    }
}
