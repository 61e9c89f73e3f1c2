#!/usr/bin/env python3
"""Runs a Job's scripts on this machine, with its Secrets, to rehearse a recipe where no pod can run."""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
from typing import Any


def get(name: str, namespace: str) -> dict[str, Any]:
    command = ["kubectl", "get", name, f"--namespace={namespace}", "--output=json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return dict(json.loads(done.stdout))


def environment_of(container: dict[str, Any], namespace: str) -> dict[str, str]:
    variables = {}
    for source in container.get("envFrom", []):
        for key, value in get("secret/" + source["secretRef"]["name"], namespace)["data"].items():
            variables[source.get("prefix", "") + key] = base64.b64decode(value).decode()
    return variables | {entry["name"]: entry["value"] for entry in container.get("env", [])}


def setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", help="such as job/photos-restore or cronjob/photos-backup")
    parser.add_argument("settings", nargs="*", type=setting, metavar="VARIABLE=VALUE")
    parser.add_argument("-n", "--namespace", default="")
    arguments = parser.parse_intermixed_args()

    job = get(arguments.job, arguments.namespace)
    pod = job["spec"].get("jobTemplate", job)["spec"]["template"]["spec"]
    inherited = {key: value for key, value in os.environ.items() if key in ("PATH", "KUBECONFIG")}
    with tempfile.TemporaryDirectory() as folder:
        local = inherited | {"HOME": folder, "AWS_EC2_METADATA_DISABLED": "true"}
        for container in pod.get("initContainers", []) + pod["containers"]:
            variables = local | environment_of(container, arguments.namespace) | dict(arguments.settings)
            if subprocess.call(container["command"] + container["args"], env=variables, cwd=folder):
                sys.exit(f"the container {container['name']} has failed")


if __name__ == "__main__":
    main()
