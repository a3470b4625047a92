"""What `try` and `why` say of a pod that fails on the node."""

import json
import os
import subprocess
import time

from cures import RELEASE, image_flags

RESTART_SECONDS = 10
TRIAL_VERDICTS = {"trial-failed": "failed", "trial-inconclusive": "inconclusive"}


def environment_of(namespace):
    """As a flag, this machine's path would be in each recorded command."""
    cache = namespace.kubeconfig.with_name("kubectl")
    return os.environ | {"KUBECONFIG": str(namespace.kubeconfig), "KUBECACHEDIR": str(cache)}


def report_of(command, text="", environment=None):
    result = subprocess.run([*command, "--format", "json"], input=text, env=environment, capture_output=True, text=True)
    if not result.stdout:
        raise RuntimeError(f"clusterfit {command[1]} failed: {result.stderr}")
    return json.loads(result.stdout)


def trial(case, program, images, objects):
    command = [program, "try", "-", "--no-config", "--openshift", RELEASE, "--namespace", case.name, *image_flags(images)]
    # This repair leaves an admitted pod as it is.
    report = report_of([*command, "--repairs=drop-ids"], "\n".join(map(json.dumps, objects)))
    findings = [finding for item in report["objects"] for finding in item["findings"]]
    verdicts = {TRIAL_VERDICTS.get(finding["rule"]) for finding in findings}
    if "failed" in verdicts or any(it["rule"] == "wont-start" and it["severity"] == "error" for it in findings):
        return "failed"
    return "inconclusive" if "inconclusive" in verdicts else "started"


def first_cure(namespace, program, images):
    """The commands of the first cure that has any, for each thing that is stuck."""
    command = [program, "why", "-n", namespace.name, *image_flags(images)]
    # Between two crashes, a container with no probe counts as ready for a moment.
    report = report_of(command, environment=environment_of(namespace))
    if not report["stuck"]:
        time.sleep(RESTART_SECONDS)
        report = report_of(command, environment=environment_of(namespace))
    of_each = (next((cure["commands"] for cure in stuck["cures"] if cure["commands"]), []) for stuck in report["stuck"])
    return [command for commands in of_each for command in commands]


def follow(namespace, commands):
    """None if the server accepts them all, and else its complaint."""
    script = "\n".join(commands)
    result = subprocess.run(["bash", "-ec", script], env=environment_of(namespace), capture_output=True, text=True)
    return result.stderr if result.returncode else None
