"""Watches the one workload of a namespace until it is clear what becomes of it."""

import re
import time
from typing import NamedTuple

from cluster import until

RUNS, CRASHES, NOT_STARTED, REFUSED = "runs", "crashes", "not started", "refused"
START_ERRORS = {"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
UNUSABLE_SCC = r'provider "[^"]+": Forbidden: not usable by user or serviceaccount(, )?'
# A new grant takes a moment to count, and a program may end just after it says that it is ready.
LASTING_SECONDS = 5
NEW_POD_SECONDS = 90


class Outcome(NamedTuple):
    name: str
    log: str
    pod: dict | None = None


def refusal(namespace):
    for event in namespace.get("events?fieldSelector=reason=FailedCreate").body["items"]:
        if "security context constraint" in event["message"] or "violates PodSecurity" in event["message"]:
            return Outcome(REFUSED, re.sub(UNUSABLE_SCC, "", event["message"]))
    return None


def failure(namespace, pod):
    for status in pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", []):
        ended = status["state"].get("terminated") or status["lastState"].get("terminated")
        if ended and (ended["exitCode"] or status["restartCount"]):
            return Outcome(CRASHES, namespace.log(pod["metadata"]["name"], status["name"]) or ended.get("message", ""), pod)
        waiting = status["state"].get("waiting", {})
        if waiting.get("reason") in START_ERRORS:
            return Outcome(NOT_STARTED, waiting["message"], pod)
    return Outcome(NOT_STARTED, pod["status"].get("message", ""), pod) if pod["status"]["phase"] == "Failed" else None


def success(namespace, pod, ready):
    conditions = {condition["type"]: condition["status"] for condition in pod["status"].get("conditions", [])}
    is_done = pod["status"]["phase"] == "Succeeded"
    if not is_done and conditions.get("Ready") != "True":
        return None
    first = pod["spec"]["containers"][0]
    log = namespace.log(pod["metadata"]["name"], first["name"])
    return Outcome(RUNS, log, pod) if is_done or "readinessProbe" in first or ready in log else None


def pod_ids(namespace):
    return {pod["metadata"]["uid"] for pod in namespace.get("pods").body["items"]}


def look(namespace, ready, earlier, may_refuse):
    pods = [pod for pod in namespace.get("pods").body["items"] if pod["metadata"]["uid"] not in (earlier or ())]
    if not pods and earlier is not None:
        return Outcome(REFUSED, "No new pod came.") if may_refuse else None
    if not pods:
        return refusal(namespace)
    pod = min(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
    return failure(namespace, pod) or success(namespace, pod, ready)


def outcome_in(namespace, ready, earlier=None):
    """After a cure, `earlier` has the IDs of the pods from before it. Old events then tell nothing."""
    deadline = time.monotonic() + NEW_POD_SECONDS

    def now():
        return look(namespace, ready, earlier, time.monotonic() > deadline)

    def lasting():
        first = now()
        if not first or first.name == CRASHES:
            return first
        time.sleep(LASTING_SECONDS)
        second = now()
        return second if second and second.name == first.name else None

    return until("a pod that runs or fails", lasting)
