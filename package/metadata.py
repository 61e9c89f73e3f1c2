"""What each package says of itself: its listing, and for a Configuration, what it needs."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
FUNCTION = "function-stowage"
# The files of each package's package.yaml. The first ends inside its `spec`.
PARTS = {
    "provider-stowage": ("provider.yaml", "crds.yaml"),
    FUNCTION: ("function.yaml", "inputs.yaml"),
    "configuration-stowage": ("configuration.yaml", "platform.yaml"),
}


@dataclass(frozen=True)
class Release:
    version: str
    repository: str | None
    maintainer: str
    source: str


def installed_name(repository: str, package: str) -> str:
    """What Crossplane calls a package that it pulls as a dependency: `ToDNSLabel` of its path."""
    host, _, path = f"{repository}/{package}".partition("/")
    if host in ("docker.io", "index.docker.io") and "/" not in path:
        path = f"library/{path}"
    return re.sub("[./]", "-", path[:63]).replace("_", "").strip("-")


def quote(text: str) -> str:
    # YAML has no surrogate pairs, which JSON would use to escape some characters.
    return json.dumps(text, ensure_ascii=False)


def listing(release: Release) -> str:
    values = {"maintainer": release.maintainer, "source": release.source}
    return "".join(f"    meta.crossplane.io/{key}: {quote(it)}\n" for key, it in values.items())


def dependencies(repository: str, version: str) -> str:
    # Not the exact version, so that the provider and the function can be upgraded first.
    needed = [
        {
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": kind,
            "package": f"{repository}/{kind.lower()}-stowage",
            "version": f">={version}",
        }
        for kind in ("Provider", "Function")
    ]
    return f"  dependsOn: {json.dumps(needed)}\n"


def replace(text: str, old: str, new: str) -> str:
    if old not in text:
        raise ValueError(f"expected {old!r} in the package's files")
    return text.replace(old, new)


def without_short_names(crd: str) -> str:
    """Crossplane refuses an upgrade that changes a managed kind's names, and they began without these."""
    return re.sub(r" +shortNames:\n +- .*\n", "", crd) if "- managed\n" in crd else crd


def always_active(crd: str) -> str:
    """Crossplane takes every CRD but a config's for a managed kind, which waits to be activated.

    No deletion of data could finish meanwhile, so this one comes as a definition that is active already.
    """
    if "kind: DeletedResource\n" not in crd:
        return crd
    crd = replace(crd, "apiextensions.k8s.io/v1\n", "apiextensions.crossplane.io/v1alpha1\n")
    crd = replace(crd, "kind: CustomResourceDefinition\n", "kind: ManagedResourceDefinition\n")
    return replace(crd, "\nspec:\n", "\nspec:\n  state: Active\n")


def package_yaml(name: str, release: Release) -> str:
    meta, objects = ((HERE / part).read_text(encoding="utf-8") for part in PARTS[name])
    meta = replace(meta, "\n  annotations:\n", f"\n  annotations:\n{listing(release)}")
    if name == "provider-stowage":
        objects = "---\n".join(always_active(without_short_names(crd)) for crd in objects.split("---\n"))
    if name == "configuration-stowage" and release.repository:
        meta += dependencies(release.repository, release.version)
        function = json.dumps(installed_name(release.repository, FUNCTION))
        objects = replace(objects, f" name: {FUNCTION}\n", f" name: {function}\n")
    return meta + objects
