//! The cures that edit one container or its pod. Each builds on the repairs that the pod has already.

use std::collections::BTreeSet;

use clusterfit_policy::json::{Edit, Path, Value};
use clusterfit_policy::text::name_part;

use super::subject::Subject;
use crate::model::{Cure, InPod, Loss, Step, Storage, User};
use crate::tools::images::Capabilities;

/// The edits that add these items to a list, which may be absent.
fn appending<T>(list: Path, present: Option<&Vec<T>>, items: Vec<Value>) -> Vec<Edit> {
    let Some(present) = present else { return vec![Edit::set(list, Value::List(items))] };
    (present.len()..).zip(items).map(|(index, item)| Edit::set(list.clone().index(index), item)).collect()
}

impl Subject<'_> {
    fn setting(&self, keys: &[&'static str], value: Value) -> Edit {
        Edit::set(self.path.clone().key("securityContext").keys(keys), value)
    }

    pub fn adding(&self, added: Capabilities, needs_grant: bool) -> Cure {
        let names = (self.repaired.added_capabilities() | added).names().map(Value::from).collect();
        Cure::editing(
            Step::AddCapabilities { added, needs_grant },
            [self.setting(&["capabilities", "add"], Value::List(names))],
        )
    }

    pub fn allowing_escalation(&self) -> Cure {
        Cure::editing(Step::AllowEscalation, [self.setting(&["allowPrivilegeEscalation"], Value::Bool(true))])
    }

    pub fn opening_ports_from(&self, first: i32) -> Cure {
        Cure::editing(Step::OpenPorts(first), [self.repaired.opening_ports_from(&self.pod_path(), first)])
    }

    /// Puts the process into group 0, in place of the group that data may belong to.
    pub fn joining_group_0(&self) -> Cure {
        let (step, edit) = match self.repaired.run_as_group() {
            Some(_) => (Step::RemoveGroup, Edit::remove(self.run_as_group_path())),
            None => (Step::SetGroup0, self.setting(&["runAsGroup"], Value::Int(0))),
        };
        Cure::editing(step, [edit]).losing(self.storage.data().map(|_| Loss::DataOfPresentIds))
    }

    pub fn setting_home(&self, folder: &str) -> Cure {
        let (list, env) = (self.path.clone().key("env"), self.repaired.container.env.as_ref());
        let edits = match env.and_then(|env| env.iter().rposition(|variable| variable.name == "HOME")) {
            Some(index) => vec![Edit::set(list.index(index).key("value"), folder.into())],
            None => appending(list, env, vec![Value::Map(vec![("name", "HOME".into()), ("value", folder.into())])]),
        };
        Cure::editing(Step::SetHome(folder.to_owned()), edits)
    }

    /// `others_hold_files` tells of further places, where a volume would hide what the image has.
    pub fn mounting_empty_dirs(&self, paths: Vec<String>, others_hold_files: bool) -> Cure {
        let mut taken = BTreeSet::from_iter(self.repaired.volumes().map(|volume| volume.name.clone()));
        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        for path in &paths {
            let stem = format!("empty-{}", name_part(path.trim_matches('/')));
            let numbered = (2..).map(|number| format!("{stem}-{number}"));
            let name =
                [stem.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default();
            volumes.push(Value::Map(vec![("name", name.as_str().into()), ("emptyDir", Value::Map(Vec::new()))]));
            mounts.push(Value::Map(vec![("name", name.as_str().into()), ("mountPath", path.as_str().into())]));
        }
        let mut edits = appending(self.pod_path().key("volumes"), self.repaired.pod.volumes.as_ref(), volumes);
        edits.extend(appending(
            self.path.clone().key("volumeMounts"),
            self.repaired.container.volume_mounts.as_ref(),
            mounts,
        ));
        Cure::editing(Step::MountEmptyDirs { paths, others_hold_files }, edits)
    }

    /// None where Kubernetes forbids it, the author has written `hostUsers: true`, or the SCC would fill in an
    /// `fsGroup` beside data. Admission has its say too.
    pub fn keeping_in_user_namespace(&self, uid: u32) -> Option<Cure> {
        let pod = self.written.pod;
        let shares_the_node = [pod.host_users, pod.host_network, pod.host_pid, pod.host_ipc].contains(&Some(true));
        let has_devices = InPod::all(pod).any(|it| it.container.volume_devices.iter().flatten().next().is_some());
        let regroups_data = self.storage.data().is_some() && self.written.of_pod(|pod| pod.fs_group).is_none();
        let edits = [self.naming(uid), Edit::set(self.pod_path().key("hostUsers"), Value::Bool(false))];
        let step = Step::RunAs(User::OwnInUserNamespace { uid, is_written: self.written.run_as_user().is_some() });
        let cure = Cure::editing(step, edits).losing(self.has_claim().then_some(Loss::UnmappableStorage));
        (!shares_the_node && !has_devices && !regroups_data).then_some(cure)
    }

    /// Data that has been written under an assigned UID would lose it.
    pub fn keeping_by_grant(&self, uid: u32) -> Cure {
        let is_written = self.written.run_as_user().is_some();
        let loss = match self.storage {
            Storage::OfAssignedIds => Some(Loss::DataOfPresentIds),
            Storage::MayHoldData(_) => Some(Loss::DataOfAssignedUid),
            Storage::Passing | Storage::New | Storage::SeenNew => None,
        };
        Cure::editing(Step::RunAs(User::OwnByGrant { uid, is_written }), (!is_written).then(|| self.naming(uid)))
            .losing(loss.filter(|_| self.is_uid_assigned()))
    }

    pub fn naming(&self, uid: u32) -> Edit {
        self.setting(&["runAsUser"], Value::Int(uid.into()))
    }
}
