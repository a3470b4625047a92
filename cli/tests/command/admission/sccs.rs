//! The SCCs that OpenShift refuses to store.

use super::objects::*;
use crate::support::*;

#[test]
fn each_contradiction_is_named_and_the_scc_admits_nothing() {
    let cases = [
        ("priority: -1", "priority"),
        ("fsGroup: {type: MustRunAs, ranges: [{min: 5, max: 4}]}", "fsGroup.ranges[0]"),
        ("supplementalGroups: {type: MayRunAs}", "supplementalGroups.type"),
        ("allowedCapabilities: ['*']\nrequiredDropCapabilities: [ALL]", "requiredDropCapabilities"),
        ("defaultAddCapabilities: [CHOWN, KILL]\nrequiredDropCapabilities: [KILL]", "defaultAddCapabilities[1]"),
        ("allowPrivilegeEscalation: false\ndefaultAllowPrivilegeEscalation: true", "defaultAllowPrivilegeEscalation"),
        ("volumes: [none]\nallowHostDirVolumePlugin: true", "volumes"),
        ("volumes: [secret]\nallowedFlexVolumes: [{driver: a}]", "allowedFlexVolumes"),
        ("allowedFlexVolumes: [{}]", "allowedFlexVolumes[0]"),
        ("allowedUnsafeSysctls: [net/core/somaxconn]", "allowedUnsafeSysctls[0]"),
        ("forbiddenSysctls: ['*', kernel.msgmax]", "forbiddenSysctls"),
        ("allowedUnsafeSysctls: ['net.*']\nforbiddenSysctls: [net.core.somaxconn]", "allowedUnsafeSysctls[0]"),
    ];
    for (fields, path) in cases {
        let checked = check(deployment(ROOT) + &scc("own", &format!("groups: [system:authenticated]\n{fields}")), &[]);
        assert_eq!(found(&checked, "invalid-scc"), [format!("error {path}")]);
        assert_eq!(checked.summary()[0], ROOT_REFUSED, "{fields}");
    }
    assert_eq!(found(&check(scc("Own", ""), &[]), "invalid-scc"), ["error metadata.name"]);
}

#[test]
fn what_only_looks_contradictory_is_stored() {
    for fields in [
        "allowedCapabilities: [CHOWN]\nrequiredDropCapabilities: [ALL]",
        "volumes: [none, hostPath]",
        "allowedUnsafeSysctls: ['kernel.msg*']\nforbiddenSysctls: ['kernel.shm*']",
    ] {
        assert_eq!(check(scc("own", fields), &[]).summary(), [""; 0], "{fields}");
    }
}

#[test]
fn a_refused_update_leaves_the_stored_scc_in_force() {
    let stored = scc("own", "groups: [system:authenticated]");
    let checked = check_on(&stored, &(deployment(ROOT) + &scc("own", "priority: -1")), &[]);
    assert_eq!(checked.summary(), ["admitted own", "refused - error:invalid-scc"]);
}
