//! What else changes along with a repair. A chart may also use its UID in a command, a variable or a config file.

use std::collections::BTreeSet;

use clusterfit_policy::json::Path;
use serde_json::Value;

use crate::read::charts::{Field, Rendering};
use crate::text::tree::last_name;

/// The fields that differ, apart from those that say who a pod runs as. Secrets are mostly drawn at random.
pub fn between(before: &Rendering, after: &Rendering) -> BTreeSet<Field> {
    let mut fields = BTreeSet::new();
    for object in after.keys().filter(|object| object.kind != "Secret") {
        let json = |rendering: &Rendering| rendering.object(object).map(|manifest| manifest.json.clone());
        if json(before) != json(after) {
            let value = |rendering: &Rendering| rendering.value(object, &Path::default()).unwrap_or_default();
            let mut paths = Vec::new();
            compare(Path::default(), &value(before), &value(after), &mut paths);
            fields.extend(paths.into_iter().map(|path| Field { object: object.clone(), path }));
        }
    }
    fields
}

fn compare(path: Path, old: &Value, new: &Value, found: &mut Vec<Path>) {
    let name = last_name(&path).to_lowercase();
    // Metadata holds checksums of other objects, and names that are drawn at random.
    if old == new || name.contains("securitycontext") || name == "hostusers" || name == "metadata" {
        return;
    }
    let members = |value: &Value| value.as_object().into_iter().flat_map(|map| map.keys().cloned()).collect::<Vec<_>>();
    match (old, new) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            for key in BTreeSet::from_iter([members(old), members(new)].concat()) {
                compare(path.clone().key(key.clone()), &old[&key], &new[&key], found);
            }
        }
        // The loss of an init container has its own price.
        (Value::Array(old), _) if name == "initcontainers" => {
            for (index, new) in new.as_array().into_iter().flatten().enumerate() {
                let old = old.iter().find(|old| old["name"] == new["name"]).unwrap_or(&Value::Null);
                compare(path.clone().index(index), old, new, found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(path.clone().index(index), old, new, found);
            }
        }
        _ => found.push(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;

    fn changed(old: &str, new: &str) -> Vec<String> {
        let pod = |spec| format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{{spec}}}}}");
        let rendering = |spec| Rendering::parse(Source::new("", pod(spec))).unwrap();
        between(&rendering(old), &rendering(new)).iter().map(|field| field.path.to_string()).collect()
    }

    #[test]
    fn a_uid_in_a_command_is_a_side_effect_and_the_repair_is_not() {
        let old = "securityContext: {runAsUser: 7}, containers: [{name: a, args: [--uid, '7']}]";
        assert_eq!(changed(old, "hostUsers: false, containers: [{name: a, args: [--uid, '7']}]"), [""; 0]);
        assert_eq!(changed(old, "containers: [{name: a, args: [--uid, '']}]"), ["spec.containers[0].args[1]"]);
    }

    #[test]
    fn init_containers_are_compared_by_name() {
        let old = "initContainers: [{name: a, image: x}, {name: b, image: z}]";
        assert_eq!(changed(old, "initContainers: [{name: b, image: z}]"), [""; 0]);
        assert_eq!(changed(old, "initContainers: [{name: b, image: x}]"), ["spec.initContainers[0].image"]);
    }
}
