"""Makes up namespaces with their grants, and workloads, roles, bindings and SCCs to send there."""

import random

from api import new

RBAC_GROUP = "rbac.authorization.k8s.io"
RBAC = f"{RBAC_GROUP}/v1"
POD_SECURITY = "pod-security.kubernetes.io"
LEVELS = ["privileged", "baseline", "restricted"]
FIRST_UID = 1_000_990_000
PERSON = "dana"
CLUSTER_ADMIN = "system:admin"

STOCK_SCCS = """anyuid hostaccess hostmount-anyuid hostmount-anyuid-v2 hostnetwork hostnetwork-v2 nested-container
    nonroot nonroot-v2 privileged restricted restricted-v2 restricted-v3""".split()
CAPABILITIES = "NET_BIND_SERVICE NET_BIND_SERVICE CHOWN SETUID SETGID KILL NET_RAW NET_ADMIN SYS_ADMIN".split()
SYSCTLS = """kernel.shm_rmid_forced net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports
    net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem net.core.somaxconn kernel.msgmax""".split()
DRIVERS = {f"{level}.example.com": level for level in [*LEVELS, "misspelt"]} | {"plain.example.com": None}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
VOLUMES = [
    {},
    {"emptyDir": {}},
    {"configMap": {"name": "a"}},
    {"secret": {"secretName": "a"}},
    {"persistentVolumeClaim": {"claimName": "a"}},
    {"ephemeral": {"volumeClaimTemplate": {"spec": CLAIM}}},
    {"projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}},
    {"downwardAPI": {}},
    {"image": {"reference": "example.com/data:1"}},
    {"hostPath": {"path": "/var/log"}},
    {"nfs": {"server": "example.com", "path": "/"}},
    {"flexVolume": {"driver": "example.com/flex"}},
    *({"csi": {"driver": driver}} for driver in DRIVERS),
]
USUAL_VOLUMES = "configMap csi downwardAPI emptyDir ephemeral persistentVolumeClaim projected secret".split()
RESOURCES = {
    "": """pods pods/log pods/exec pods/status pods/finalizers pods/ephemeralcontainers secrets configmaps events
        endpoints services nodes namespaces serviceaccounts/token persistentvolumes resourcequotas * */status""",
    "apps": "deployments deployments/scale deployments/finalizers statefulsets controllerrevisions */scale *",
    "batch": "jobs cronjobs jobs/status",
    "coordination.k8s.io": "leases",
    "storage.k8s.io": "storageclasses csidrivers",
    "route.openshift.io": "routes routes/custom-host routes/status",
    "project.openshift.io": "projects",
    "security.openshift.io": "securitycontextconstraints",
    "authorization.k8s.io": "subjectaccessreviews selfsubjectaccessreviews localsubjectaccessreviews",
    RBAC_GROUP: "roles rolebindings clusterroles",
    "example.com": "widgets",
    "*": "pods *",
}
VERBS = "get get get list list watch create update patch delete use bind escalate *".split()


def drivers():
    def driver(name, level):
        item = new("CSIDriver", name, None, "storage.k8s.io/v1", spec={"volumeLifecycleModes": ["Ephemeral"]})
        if level:
            item["metadata"]["labels"] = {"security.openshift.io/csi-ephemeral-volume-profile": level}
        return item

    return [driver(name, level) for name, level in DRIVERS.items()]


class Scenario:
    """One namespace. A grant of every SCC would reach other scenarios' SCCs, so the two never meet in one cluster."""

    def __init__(self, name, has_own_sccs):
        self.name, self.random, self.sccs = name, random.Random(name), []
        self.objects = [self.namespace(), *(new("ServiceAccount", account, name) for account in ("app", "other"))]
        for number in range(self.pick([1, 1, 2]) if has_own_sccs else 0):
            self.add_scc(f"{name}-{number}")
        for number in range(self.pick([0, 0, 1] if has_own_sccs else [0, 1, 1, 2, 3])):
            self.sccs.append(self.pick(STOCK_SCCS))
            self.objects.append(self.binding(f"scc{number}", f"system:openshift:scc:{self.sccs[-1]}", self.subject()))
        if not has_own_sccs and self.chance(0.1):
            self.objects.append(self.binding("everything", "cluster-admin", self.subject()))
        self.add_person()
        self.cases = [{"object": self.workload(f"w{number}")} for number in range(12)]
        pods = [self.pod(f"p{number}") for number in range(2)]
        grants = [self.role("r0"), self.role("r1"), self.any_binding("b0")]
        self.cases += [{"object": item, "as": PERSON} for item in pods + grants]
        self.cases.append({"object": self.scc("sent", self.faults()), "as": CLUSTER_ADMIN})

    def pick(self, choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def some(self, choices, most=2):
        return sorted({self.pick(choices) for _ in range(self.random.randint(1, most))})

    def fields(self, share, **choices):
        """Each field is there by this chance, with one of its values."""
        return {key: self.pick(values) for key, values in choices.items() if self.chance(share)}

    def namespace(self):
        item = new("Namespace", self.name)
        labels = self.fields(0.3, **{f"{POD_SECURITY}/enforce": LEVELS})
        labels |= self.fields(0.2, **{f"{POD_SECURITY}/enforce-version": ["latest", "v1.18", "v1.24", "v1.31", "v1.34"]})
        labels |= self.fields(0.1, **{f"{POD_SECURITY}/warn": LEVELS, f"{POD_SECURITY}/audit": LEVELS})
        labels |= self.fields(0.2, **{"security.openshift.io/scc.podSecurityLabelSync": ["true", "false"]})
        labels |= self.fields(0.04, **{"openshift.io/run-level": ["0", "1", "2"]})
        labels |= self.fields(0.04, **{"security.openshift.io/disable-securitycontextconstraints": ["true", "false"]})
        item["metadata"]["labels"] = labels
        if self.chance(0.4):
            block = f"{FIRST_UID}/10000"
            ranges = {"uid-range": block, "supplemental-groups": block, "mcs": "s0:c31,c25"}
            item["metadata"]["annotations"] = {f"openshift.io/sa.scc.{key}": value for key, value in ranges.items()}
        return item

    def subject(self):
        account = {"kind": "ServiceAccount", "name": self.pick(["app", "app", "app", "other", "default", "absent"])}
        return self.pick(
            [{**account, "namespace": self.name}] * 5
            + [account, {"kind": "User", "name": f"system:serviceaccount:{self.name}:app"}]
            + [{"kind": "Group", "name": self.pick([f"system:serviceaccounts:{self.name}", "system:authenticated"])}]
        )

    def binding(self, name, role, subject, kind="ClusterRole"):
        reference = {"apiGroup": RBAC_GROUP, "kind": kind, "name": role}
        return new("RoleBinding", name, self.name, RBAC, roleRef=reference, subjects=[subject])

    def any_binding(self, name):
        roles = "view edit admin cluster-admin basic-user system:image-puller system:auth-delegator".split()
        role = self.pick(roles + [f"system:openshift:scc:{scc}" for scc in ("restricted-v2", "anyuid", "nonroot-v2")])
        role, kind = ("held", "Role") if self.chance(0.2) else (role, "ClusterRole")
        return self.binding(name, role, self.subject(), kind)

    def rule(self):
        group = self.pick(["", "", *RESOURCES])
        rule = {"apiGroups": [group], "resources": self.some(RESOURCES[group].split()), "verbs": self.some(VERBS)}
        return rule | self.fields(0.2, resourceNames=[["one"], ["anyuid"], ["restricted-v2"], ["view", "held"]])

    def role(self, name):
        return new("Role", name, self.name, RBAC, rules=[self.rule() for _ in range(self.pick([1, 1, 2]))])

    def add_person(self):
        person, held = {"kind": "User", "name": PERSON}, self.role("held")
        if self.chance(0.2):
            resources = ["roles", "clusterroles"]
            held["rules"].append({"apiGroups": [RBAC_GROUP], "resources": resources, "verbs": self.some(["bind", "escalate"])})
        # A rule for every SCC would reach those of other scenarios.
        for rule in held["rules"]:
            if {"*", "security.openshift.io"} & set(rule["apiGroups"]):
                rule.setdefault("resourceNames", ["anyuid"])
        tier = self.pick(["admin"] * 5 + ["edit"])
        self.objects += [held, self.binding("held", "held", person, "Role"), self.binding("tier", tier, person)]

    def scc(self, name, fields):
        ranges = {"type": "MustRunAs", "ranges": [{"min": 900, "max": 1100}]}
        groups = [{"type": "RunAsAny"}, {"type": "RunAsAny"}, {"type": "MustRunAs"}, ranges]
        users = [{"type": kind} for kind in ("RunAsAny", "RunAsAny", "MustRunAsNonRoot", "MustRunAsRange")]
        users += [{"type": "MustRunAs", "uid": self.pick([0, 1000])}]
        users += [{"type": "MustRunAsRange", "uidRangeMin": self.pick([0, 500]), "uidRangeMax": 2000}]
        labels = [{"type": "MustRunAs"}] * 4 + [{"type": "RunAsAny"}]
        labels += [{"type": "MustRunAs", "seLinuxOptions": {"type": self.pick(["container_t", "spc_t"])}}]
        flags = "allowHostDirVolumePlugin allowHostNetwork allowHostPID allowHostPorts allowPrivilegedContainer".split()
        scc = new("SecurityContextConstraints", name, None, "security.openshift.io/v1")
        scc |= self.fields(1, runAsUser=users, seLinuxContext=labels)
        scc |= self.fields(0.7, fsGroup=groups, supplementalGroups=groups, priority=[0, 5, 10, 20])
        scc |= self.fields(0.8, volumes=[USUAL_VOLUMES] * 4 + [USUAL_VOLUMES + ["nfs", "image"], ["*"], ["emptyDir"], []])
        scc |= self.fields(0.7, allowPrivilegeEscalation=[False, False, True], requiredDropCapabilities=[["ALL"], ["ALL"], ["MKNOD"]])
        scc |= self.fields(0.7, seccompProfiles=[["runtime/default"]] * 3 + [["*"], ["localhost/a.json", "runtime/default"]])
        scc |= self.fields(0.3, allowedCapabilities=[self.some(CAPABILITIES, 3)])
        scc |= self.fields(0.08, **dict.fromkeys(flags, [True]), readOnlyRootFilesystem=[True])
        scc |= self.fields(0.08, defaultAddCapabilities=[["CHOWN"], ["NET_RAW"]], defaultAllowPrivilegeEscalation=[False])
        scc |= self.fields(0.08, allowedUnsafeSysctls=[["net.core.*"]], userNamespaceLevel=["RequirePodLevel"])
        return scc | fields

    def faults(self):
        """Fields that may, alone or together, make an SCC invalid."""
        return self.fields(
            0.12,
            priority=[-1, None],
            runAsUser=[{}, {"type": "MustRunAs"}, {"type": "MustRunAs", "uid": -1}, {"type": "runAsAny"}],
            fsGroup=[{"type": "MustRunAsRange"}, {"type": "MustRunAs", "ranges": [{"min": 5, "max": 1}]}, {"type": ""}],
            allowedCapabilities=[["*"], ["ALL"], ["MKNOD"], None],
            defaultAllowPrivilegeEscalation=[True],
            volumes=[["none"], ["none", "hostPath"], ["none", "secret"], ["none", "*"], ["persistentVolumeClaims"]],
            allowedFlexVolumes=[[{"driver": "a"}], [{"driver": ""}]],
            allowedUnsafeSysctls=[["*"], ["*", "kernel.msgmax"], ["kernel.*"], ["kernel/msgmax"], [""]],
            forbiddenSysctls=[["*"], ["kernel.msgmax"], ["net.*"]],
            userNamespaceLevel=["AllowHostLevel", "Host"],
        )

    def add_scc(self, name):
        self.sccs.append(name)
        users = {"users": [f"system:serviceaccount:{self.name}:{self.pick(['app', 'app', 'other'])}"]}
        named = self.pick([users, {"groups": [f"system:serviceaccounts:{self.name}"]}, {}])
        self.objects.append(self.scc(name, named))
        if not named:
            rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"]}
            self.objects.append(new("Role", name, self.name, RBAC, rules=[rule | {"resourceNames": [name]}]))
            self.objects.append(self.binding(name, name, self.subject(), "Role"))

    def shared_context(self, share):
        profiles = [{"type": "RuntimeDefault"}] * 3 + [{"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "a.json"}]
        labels = [{"type": kind} for kind in ("container_t", "container_engine_t", "spc_t")]
        labels += [{"level": "s0:c31,c25"}, {"user": "system_u"}, {}]
        common = {"runAsUser": [0, 1000, 1000, 65534, FIRST_UID + 5], "runAsNonRoot": [True, True, False]}
        return self.fields(2 * share, **common, seccompProfile=profiles) | self.fields(
            share, runAsGroup=[0, 1000], seLinuxOptions=labels, appArmorProfile=profiles
        )

    def container(self, name, share, is_init=False):
        added = {"add": self.some(CAPABILITIES)}
        context = self.shared_context(share) | self.fields(share / 2, privileged=[True, False])
        context |= self.fields(
            2 * share,
            capabilities=[{"drop": ["ALL"]}, {"drop": ["ALL"], **added}, added, {"drop": ["all"]}],
            allowPrivilegeEscalation=[False, False, True],
            readOnlyRootFilesystem=[True, False],
        )
        container = {"name": name, "image": "example.com/app:1", "securityContext": context}
        container |= self.fields(share, ports=[[{"containerPort": 9000}], [{"containerPort": 9000, "hostPort": 9000}]])
        handlers = [{"httpGet": {"port": 80}}, {"httpGet": {"port": 80, "host": "127.0.0.1"}}]
        probes = self.fields(share / 2, readinessProbe=handlers, lifecycle=[{"preStop": self.pick(handlers)}])
        return container if is_init else container | probes

    def template(self):
        share = self.pick([0.03, 0.06, 0.12])
        context = self.shared_context(share) | self.fields(
            share,
            fsGroup=[0, 1000, FIRST_UID, FIRST_UID + 5],
            supplementalGroups=[[1000], [FIRST_UID + 5]],
            sysctls=[[{"name": self.pick(SYSCTLS), "value": "1"}]],
        )
        spec = {"containers": [self.container(name, share) for name in self.pick(["a", "a", "a", "ab"])]}
        spec |= {"securityContext": context} | self.pick([{"serviceAccountName": "app"}] * 6 + [{"serviceAccount": "app"}, {}])
        spec |= self.fields(0.15, initContainers=[[self.container("init", share, is_init=True)]])
        spec |= self.fields(0.35, volumes=[[{"name": f"v{n}", **self.pick(VOLUMES)} for n in range(self.pick([1, 1, 2]))]])
        spec |= self.fields(0.1, automountServiceAccountToken=[False])
        host = self.fields(share / 2, hostNetwork=[True], hostPID=[True], hostIPC=[True])
        spec |= host or self.fields(0.18, hostUsers=[False, False, False, True])
        if spec.get("hostUsers") is False and self.chance(0.2):
            spec["containers"][0]["securityContext"]["procMount"] = "Unmasked"
        if self.chance(0.02):
            spec |= {"os": {"name": "windows"}, "securityContext": self.fields(0.5, runAsNonRoot=[True])}
        annotations = self.fields(0.1, **{"openshift.io/required-scc": self.sccs * 2 + ["restricted-v2", "nonroot-v2", "absent"]})
        annotations |= self.fields(0.03, **{"container.apparmor.security.beta.kubernetes.io/a": ["unconfined", "runtime/default"]})
        annotations |= self.fields(0.03, **{"seccomp.security.alpha.kubernetes.io/pod": ["unconfined", "runtime/default"]})
        return {"metadata": {"labels": {"app": "a"}, "annotations": annotations}, "spec": spec}

    def pod(self, name):
        template = self.template()
        pod = new("Pod", name, self.name, spec=template["spec"])
        pod["metadata"] |= template["metadata"]
        return pod

    def workload(self, name):
        kind, template = self.pick(["Deployment"] * 4 + ["StatefulSet", "DaemonSet", "Job", "CronJob"]), self.template()
        if kind.endswith("Job"):
            template["spec"]["restartPolicy"] = "Never"
            job = {"template": template}
            spec = job if kind == "Job" else {"schedule": "@daily", "jobTemplate": {"spec": job}}
            return new(kind, name, self.name, "batch/v1", spec=spec)
        spec = {"selector": {"matchLabels": {"app": "a"}}, "template": template}
        if kind == "StatefulSet":
            spec |= self.fields(0.6, volumeClaimTemplates=[[{"metadata": {"name": self.pick(["data", "v0"])}, "spec": CLAIM}]])
        return new(kind, name, self.name, "apps/v1", spec=spec)
