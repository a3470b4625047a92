//! An SCC's rules as the keys and values of its manifest.

use super::names::Names;
use super::scc::{GroupRule, GroupStrategy, Scc, SeLinuxRule, UserNamespaceLevel, UserRule};
use super::spec::SeLinuxOptions;
use crate::json::Value;

type Field = (&'static str, Option<Value>);

impl Scc {
    /// Every key that says what a pod may do, without those that may be left out.
    pub fn fields(&self) -> Vec<(&'static str, Value)> {
        let flag = |value| Some(Value::Bool(value));
        let flex_drivers =
            self.flex_drivers.iter().map(|flex| Value::Map(vec![("driver", flex.driver.as_str().into())]));
        let needs_user_namespace = self.user_namespace_level == UserNamespaceLevel::RequirePodLevel;
        present(vec![
            ("runAsUser", Some(self.user_value())),
            ("fsGroup", Some(groups(&self.fs_group))),
            ("supplementalGroups", Some(groups(&self.supplemental_groups))),
            ("seLinuxContext", Some(self.selinux_value())),
            ("allowPrivilegedContainer", flag(self.allow_privileged)),
            ("allowPrivilegeEscalation", self.allow_escalation.map(Value::Bool)),
            ("defaultAllowPrivilegeEscalation", self.default_escalation.map(Value::Bool)),
            ("allowedCapabilities", names(&self.allowed_capabilities)),
            ("defaultAddCapabilities", names(&self.default_add_capabilities)),
            ("requiredDropCapabilities", names(&self.required_drop_capabilities)),
            ("allowHostNetwork", flag(self.allow_host_network)),
            ("allowHostPorts", flag(self.allow_host_ports)),
            ("allowHostPID", flag(self.allow_host_pid)),
            ("allowHostIPC", flag(self.allow_host_ipc)),
            ("allowHostDirVolumePlugin", flag(self.allow_host_dir)),
            ("volumes", self.volumes.as_ref().and_then(names)),
            ("allowedFlexVolumes", filled(flex_drivers.collect())),
            ("readOnlyRootFilesystem", flag(self.read_only_root)),
            ("seccompProfiles", names(&self.seccomp_profiles)),
            ("allowedUnsafeSysctls", names(&self.allowed_unsafe_sysctls)),
            ("forbiddenSysctls", names(&self.forbidden_sysctls)),
            ("userNamespaceLevel", needs_user_namespace.then(|| "RequirePodLevel".into())),
        ])
    }

    fn user_value(&self) -> Value {
        let user = &self.run_as_user;
        let rule = match user.rule {
            Some(UserRule::MustRunAs) => "MustRunAs",
            Some(UserRule::MustRunAsRange) => "MustRunAsRange",
            Some(UserRule::MustRunAsNonRoot) => "MustRunAsNonRoot",
            Some(UserRule::RunAsAny) | None => "RunAsAny",
        };
        let ids = [("uid", user.uid), ("uidRangeMin", user.min), ("uidRangeMax", user.max)];
        strategy(rule, &ids.map(|(key, id)| (key, id.map(Value::Int))))
    }

    fn selinux_value(&self) -> Value {
        let rule = if self.selinux.rule == Some(SeLinuxRule::MustRunAs) { "MustRunAs" } else { "RunAsAny" };
        let options = Some(&self.selinux.options).filter(|options| **options != SeLinuxOptions::default());
        strategy(rule, &[("seLinuxOptions", options.map(|options| options.with_level(&options.level)))])
    }
}

impl SeLinuxOptions {
    /// The options as a manifest has them, with this level.
    pub(crate) fn with_level(&self, level: &str) -> Value {
        let parts = [("user", self.user.as_str()), ("role", &self.role), ("type", &self.kind), ("level", level)];
        Value::Map(
            parts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(key, text)| (key, text.into())).collect(),
        )
    }
}

fn present(fields: Vec<Field>) -> Vec<(&'static str, Value)> {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

fn strategy(rule: &str, details: &[Field]) -> Value {
    Value::Map(present([&[("type", Some(rule.into()))], details].concat()))
}

fn groups(groups: &GroupStrategy) -> Value {
    let bounds = |min, max| Value::Map(vec![("min", Value::Int(min)), ("max", Value::Int(max))]);
    let rule = if groups.rule == GroupRule::MustRunAs { "MustRunAs" } else { "RunAsAny" };
    strategy(rule, &[("ranges", filled(groups.ranges.iter().map(|range| bounds(range.min, range.max)).collect()))])
}

fn names(names: &Names) -> Option<Value> {
    filled(names.iter().map(Value::from).collect())
}

fn filled(items: Vec<Value>) -> Option<Value> {
    (!items.is_empty()).then_some(Value::List(items))
}

#[cfg(test)]
mod tests {
    use super::super::stock;
    use super::*;
    use crate::json::{Keys, Reader};

    #[test]
    fn every_stock_scc_reads_back_from_its_fields() {
        for scc in stock::all() {
            let mut fields = scc.fields();
            fields.push(("metadata", Value::Map(vec![("name", scc.name.as_ref().into())])));
            let read: Scc = Reader::document(&Value::Map(fields).to_string(), Keys::RefuseUnknown).unwrap();
            assert_eq!(read, Scc { priority: 0, users: Names::default(), groups: Names::default(), ..scc });
        }
    }
}
