"""Runs each case through each cure on the node: run.py PLATFORM CLUSTERFIT WORK OUTCOMES CASES..."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import advice
import cures
import report
import volumes
from cases import read_cases, workload_of
from cluster import Namespace
from images import folder_of
from outcome import REFUSED, RUNS, outcome_in, pod_ids

# More would only share the node's one processor.
CASES_AT_ONCE = 4
LOG_CHARACTERS = 400


def after_why(case, namespace, commands):
    earlier = pod_ids(namespace)
    if complaint := advice.follow(namespace, commands) if commands else "It has no cure.":
        return {"commands": commands, "outcome": None, "log": complaint}
    outcome, log, _ = outcome_in(namespace, case.ready, earlier)
    return {"commands": commands, "outcome": outcome, "log": log[-LOG_CHARACTERS:]}


def run(case, objects, storage, is_unrestricted, ask_why=None):
    claims = [volumes.Volume(storage, case, name) for name in case.claims]
    with Namespace(storage.kubeconfig, case.name, is_unrestricted) as namespace:
        workload = workload_of(objects)
        for claim in claims:
            claim.offer(namespace, objects)
        for item in [*(item for item in objects if item is not workload), workload]:
            namespace.create(item)
        outcome, log, pod = outcome_in(namespace, case.ready)
        running = pod if outcome == RUNS and pod["status"]["phase"] == "Running" else None
        data = {claim.name: claim.inspect(namespace, running) for claim in claims if claim.seeded}
        why = ask_why(namespace) if ask_why and outcome != RUNS else {}
    scc = pod and pod["metadata"].get("annotations", {}).get("openshift.io/scc")
    return {"objects": objects, "scc": scc, "outcome": outcome, "log": log[-LOG_CHARACTERS:], "data": data} | why


def run_with_advice(case, objects, storage, program, images):
    """If the pod fails, this follows `why --pull`. Where `why` alone says something else, a second run follows that."""
    unread = []

    def with_images(namespace):
        unread.extend(advice.first_cure(namespace, program, {}))
        return {"why --pull": after_why(case, namespace, advice.first_cure(namespace, program, images))}

    def alone(namespace):
        return {"why": after_why(case, namespace, advice.first_cure(namespace, program, {}))}

    result = run(case, objects, storage, False, with_images)
    if result["outcome"] == RUNS:
        return result
    is_same = unread == result["why --pull"]["commands"]
    result["why"] = result["why --pull"] if is_same else run(case, objects, storage, False, alone).get("why")
    return result | ({} if result["outcome"] == REFUSED else {"try": advice.trial(case, program, images, objects)})


def record_of(case, platform, program, work):
    images = {name: work / "images" / folder_of(name) for name in case.images}
    cured = cures.on_openshift(case, program, images) if platform == "openshift" else cures.on_kubernetes(case)
    storage = volumes.storage_namespace(work / "admin.kubeconfig")
    volumes.seed(storage, case)
    runs = []
    for cure, objects in cured.items():
        # Cures that give the same objects share a run.
        same = [name for name in cured if cured[name] == objects]
        if cure == same[0]:
            if cure == cures.UNRESTRICTED:
                runs.append({"cures": same} | run(case, objects, storage, True))
            else:
                runs.append({"cures": same} | run_with_advice(case, objects, storage, program, images))
            harm = ", and harms its data" if report.harms_data(runs[-1], runs[0]) else ""
            print(f"{case.name} ({', '.join(same)}): {runs[-1]['outcome']}{harm}", flush=True)
            if cure == cures.UNRESTRICTED and runs[0]["outcome"] != case.unrestricted:
                raise RuntimeError(f"unrestricted, its outcome is not '{case.unrestricted}':\n{runs[0]['log']}")
    outlines = {name: json.loads((folder / "outline.json").read_text()) for name, folder in images.items()}
    return {"name": case.name, "release": cures.RELEASE, "cures": list(cured), "images": outlines, "runs": runs}


def main(platform, program, work, outcomes, *paths):
    def attempt(case):
        try:
            return record_of(case, platform, program, Path(work))
        except (OSError, RuntimeError, subprocess.SubprocessError) as error:
            print(f"{case.name} is not recorded: {error}", file=sys.stderr, flush=True)
            return None

    cases = read_cases(paths)
    volumes.start_keeper(volumes.storage_namespace(Path(work, "admin.kubeconfig")))
    records = []
    with ThreadPoolExecutor(CASES_AT_ONCE) as pool:
        for record in filter(None, pool.map(attempt, cases)):
            records.append(record)
            report.write(Path(outcomes), [record])
    report.print_summary(records)
    print(f"\nThe outcomes are in {outcomes}.")
    if missing := sorted({case.name for case in cases} - {record["name"] for record in records}):
        sys.exit(f"These cases are not recorded: {', '.join(missing)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
