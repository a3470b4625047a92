//! A container's variables, as the kubelet works them out.

use std::collections::BTreeMap;

use anyhow::Result;
use k8s_openapi::api::core::v1::{Container, EnvVarSource};

use super::supplies::{Holder, PLACEHOLDER, Supplies, resource};

#[derive(Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    pub fn of(container: &Container, supplies: &Supplies<'_>) -> Result<Self> {
        let mut environment = Self::default();
        for source in container.env_from.iter().flatten() {
            let data = match (&source.config_map_ref, &source.secret_ref) {
                (Some(it), _) => supplies.data(Holder::ConfigMap, &it.name, it.optional)?,
                (_, Some(it)) => supplies.data(Holder::Secret, &it.name, it.optional)?,
                (None, None) => None,
            };
            let prefix = source.prefix.as_deref().unwrap_or_default();
            environment.0.extend(data.iter().flatten().map(|(key, value)| (format!("{prefix}{key}"), text(value))));
        }
        for variable in container.env.iter().flatten() {
            let value = match &variable.value_from {
                Some(source) => looked_up(source, supplies)?,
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

fn looked_up(source: &EnvVarSource, supplies: &Supplies<'_>) -> Result<Option<String>> {
    let value = |holder, name, key: &str, optional| -> Result<_> {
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
