//! A container's variables, as the kubelet works them out.

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit_policy::text::Shown;
use k8s_openapi::api::core::v1::{Container, EnvVarSource};

use super::supplies::{Holder, PLACEHOLDER, Supplies, resource};
use crate::tools::PROXY_VARIABLES;
use crate::tools::images::Image;

/// A tool reads no longer line from an env file.
const LINE_BYTES: usize = 60_000;

#[derive(Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// Any user of the machine can read a command line, so a Secret that would be filled into one is replaced.
    pub fn of(container: &Container, supplies: &Supplies<'_>) -> Result<Self> {
        let mut environment = Self::with_secrets_as(text, container, supplies)?;
        let sub_paths = container.volume_mounts.iter().flatten().flat_map(|mount| &mount.sub_path_expr);
        let words = Vec::from_iter(container.command.iter().chain(&container.args).flatten().chain(sub_paths));
        for (name, value) in Self::with_secrets_as(stand_in, container, supplies)?.0 {
            let is_filled_in = words.iter().any(|word| word.contains(&format!("$({name})")));
            if is_filled_in && environment.0.insert(name.clone(), value.clone()) != Some(value) {
                supplies.withhold(format!("the Secret in {}, which its command line would show", Shown(&name)));
            }
        }
        Ok(environment)
    }

    /// The variables as an env file, and those that no such file holds, which go into the copy of the image.
    pub fn as_file_and_rest(&self, image: &Image) -> (String, Vec<String>) {
        // Docker is told to unset each of these that the file lacks.
        let of_image = PROXY_VARIABLES.into_iter().filter_map(|name| Some((name, image.variable(name)?)));
        let all = BTreeMap::from_iter(of_image.chain(self.0.iter().map(|(name, value)| (&**name, &**value))));
        let (mut file, mut rest) = (String::new(), Vec::new());
        for (name, value) in all.into_iter().filter(|(name, _)| !name.is_empty() && !name.contains(['=', '*'])) {
            let is_plain_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
            if is_plain_name && !value.contains(['\n', '\r']) && value.len() < LINE_BYTES {
                file += &format!("{name}={value}\n");
            } else {
                rest.push(format!("{name}={value}"));
            }
        }
        (file, rest)
    }

    fn with_secrets_as(secret: fn(&[u8]) -> String, container: &Container, supplies: &Supplies<'_>) -> Result<Self> {
        let mut environment = Self::default();
        for source in container.env_from.iter().flatten() {
            let data = match (&source.config_map_ref, &source.secret_ref) {
                (Some(it), _) => supplies.data(Holder::ConfigMap, &it.name, it.optional)?,
                (_, Some(it)) => supplies.data(Holder::Secret, &it.name, it.optional)?,
                (None, None) => None,
            };
            let text = if source.config_map_ref.is_some() { text } else { secret };
            let prefix = source.prefix.as_deref().unwrap_or_default();
            environment.0.extend(data.iter().flatten().map(|(key, value)| (format!("{prefix}{key}"), text(value))));
        }
        for variable in container.env.iter().flatten() {
            let value = match &variable.value_from {
                Some(source) => looked_up(source, secret, supplies)?,
                None => Some(environment.expand(variable.value.as_deref().unwrap_or_default())),
            };
            environment.0.extend(value.map(|value| (variable.name.clone(), value)));
        }
        Ok(environment)
    }

    /// Fills in `$(NAME)`. An unknown name stays as it is written, and `$$` is one `$`.
    pub fn expand(&self, mut rest: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let reference = after.strip_prefix('(').and_then(|inside| inside.split_once(')'));
            rest = if let Some((name, after)) = reference {
                expanded += &self.0.get(name).cloned().unwrap_or_else(|| format!("$({name})"));
                after
            } else {
                expanded.push('$');
                after.strip_prefix('$').unwrap_or(after)
            };
        }
        expanded + rest
    }
}

fn looked_up(source: &EnvVarSource, secret: fn(&[u8]) -> String, supplies: &Supplies<'_>) -> Result<Option<String>> {
    let value = |holder, name, key: &str, optional| -> Result<_> {
        let text = if holder == Holder::Secret { secret } else { text };
        Ok(supplies.data(holder, name, optional)?.and_then(|data| data.get(key).map(|value| text(value))))
    };
    if let Some(it) = &source.config_map_key_ref {
        return value(Holder::ConfigMap, &it.name, &it.key, it.optional);
    }
    if let Some(it) = &source.secret_key_ref {
        // A Secret is seldom kept beside its manifests, and any password lets a server start.
        let placeholder = (it.optional != Some(true)).then(|| PLACEHOLDER.to_owned());
        return Ok(value(Holder::Secret, &it.name, &it.key, it.optional)?.or(placeholder));
    }
    Ok(source.field_ref.as_ref().map(|it| supplies.field(it)).or(source.resource_field_ref.as_ref().map(resource)))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A number stays a number, since it may be a port.
fn stand_in(secret: &[u8]) -> String {
    match secret {
        [] => "",
        _ if secret.iter().all(u8::is_ascii_digit) => "12345",
        _ => PLACEHOLDER,
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_filled_in_as_the_kubelet_does() {
        let environment = Environment([("A".into(), "$(B)".into()), ("B".into(), "b".into())].into());
        let cases = [
            ("$(B)-$(A)", "b-$(B)"),
            ("$$(B) $$$(B)", "$(B) $b"),
            ("$(id -u) $B ${B} $(B $", "$(id -u) $B ${B} $(B $"),
        ];
        for (written, expanded) in cases {
            assert_eq!(environment.expand(written), expanded);
        }
    }
}
