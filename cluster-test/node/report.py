"""Writes the outcomes, one case a line, and sums them up."""

import gzip
import json
from collections import Counter

from cures import UNRESTRICTED
from outcome import CRASHES, NOT_STARTED, REFUSED, RUNS


def write(file, records):
    """The lines of other cases stay."""
    earlier = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()] if file.exists() else []
    by_name = {record["name"]: record for record in earlier + records}
    lines = "".join(json.dumps(by_name[name], separators=(",", ":")) + "\n" for name in sorted(by_name))
    file.write_bytes(gzip.compress(lines.encode(), mtime=0))


def run_of(record, cure):
    return next(run for run in record["runs"] if cure in run["cures"])


def harms_data(run, unrestricted):
    """Whether the run changed or closed seeded data in a way that the unrestricted one did not."""
    return any(
        set(data[harm] or []) - set(unrestricted["data"][claim][harm] or [])
        for claim, data in run["data"].items()
        for harm in ("changed", "unreadable")
    )


def print_summary(records):
    able = [record for record in records if run_of(record, UNRESTRICTED)["outcome"] == RUNS]
    print(f"\nOf {len(records)} cases, {len(able)} run unrestricted. Of those:\n")
    outcomes = [RUNS, CRASHES, NOT_STARTED, REFUSED]
    print(" " * 20 + "".join(f"{heading:>13}" for heading in [*outcomes, "data harmed"]))
    for cure in able[0]["cures"] if able else []:
        counts = [sum(run_of(record, cure)["outcome"] == outcome for record in able) for outcome in outcomes]
        counts.append(sum(harms_data(run_of(record, cure), run_of(record, UNRESTRICTED)) for record in able))
        print(f"{cure:20}" + "".join(f"{count:13}" for count in counts))
    failures = [run for record in able for run in record["runs"] if run["outcome"] != RUNS]
    print(f"\n{len(failures)} different runs of those fail.")
    for why in ("why", "why --pull"):
        print(f"The first cure of `{why}` makes {sum((run[why] or {}).get('outcome') == RUNS for run in failures)} run.")
    tried = Counter(run["try"] for run in failures if "try" in run)
    print("Of the admitted ones, `try` says: " + ", ".join(f"{count} {verdict}" for verdict, count in tried.items()) + ".")
