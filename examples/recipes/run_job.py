#!/usr/bin/env python3
"""Runs a Job's or a CronJob's scripts on this machine, with its Secrets, to rehearse a recipe where no pod can run.

Usage: run_job.py job/NAME [VARIABLE=VALUE]...
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from typing import Any


def get(name: str) -> Any:
    return json.loads(subprocess.check_output(["kubectl", "get", name, "--output=json"]))


def environment_of(container: Any) -> dict[str, str]:
    variables = {}
    for source in container.get("envFrom", []):
        for key, value in get("secret/" + source["secretRef"]["name"])["data"].items():
            variables[source.get("prefix", "") + key] = base64.b64decode(value).decode()
    return variables | {entry["name"]: entry["value"] for entry in container.get("env", [])}


def main(name: str, settings: list[str]) -> None:
    job = get(name)
    pod = job["spec"].get("jobTemplate", job)["spec"]["template"]["spec"]
    inherited = {key: value for key, value in os.environ.items() if key in ("PATH", "KUBECONFIG")}
    overrides = dict(setting.split("=", 1) for setting in settings)
    with tempfile.TemporaryDirectory() as folder:
        local = {"HOME": folder, "AWS_EC2_METADATA_DISABLED": "true"}
        for container in pod.get("initContainers", []) + pod["containers"]:
            variables = inherited | local | environment_of(container) | overrides
            if subprocess.call(container["command"] + container["args"], env=variables, cwd=folder):
                sys.exit(f"the container {container['name']} has failed")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not all("=" in setting for setting in sys.argv[2:]):
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:])
