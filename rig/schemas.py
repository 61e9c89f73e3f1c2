"""Fail if a CRD or an XRD has lost a version, a field or a value since the release, or changed its names.

usage: schemas.py RELEASED_PACKAGE_DIRECTORY CURRENT_PACKAGE_DIRECTORY
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Schema = dict[str, Any]

FILES = ["crds.yaml", "inputs.yaml", "platform.yaml"]
XRD = "CompositeResourceDefinition"
DEFINITIONS = {"CustomResourceDefinition", XRD}


def served_schemas(text: str) -> dict[str, Schema]:
    """By kind, group and version. Every scalar stays text, or the values ON and OFF would be booleans."""
    documents = yaml.load_all(text, Loader=yaml.BaseLoader)
    return {
        f"{spec['names']['kind']}.{spec['group']}/{version['name']}": version["schema"]["openAPIV3Schema"]
        for spec in (document["spec"] for document in documents if document["kind"] in DEFINITIONS)
        for version in spec["versions"]
        if version["served"] == "true"
    }


def as_packaged(definition: Schema) -> Schema:
    """Its `spec.names`. The package leaves out a managed kind's short names."""
    names = definition["spec"]["names"].items()
    return {key: value for key, value in names if key != "shortNames" or definition["kind"] == XRD}


def frozen_names(text: str) -> dict[str, Schema]:
    """Crossplane refuses an upgrade that changes `spec.names` of a managed kind or a composite."""
    return {
        f"{document['spec']['names']['kind']}.{document['spec']['group']}": as_packaged(document)
        for document in yaml.load_all(text, Loader=yaml.BaseLoader)
        if document["kind"] in DEFINITIONS
        if document["kind"] == XRD or "managed" in document["spec"]["names"].get("categories", [])
    }


def children(schema: Schema) -> dict[str, Schema]:
    """By what each adds to a path."""
    found = {f".{name}": field for name, field in schema.get("properties", {}).items()}
    for key, suffix in [("items", "[]"), ("additionalProperties", "[*]")]:
        if isinstance(schema.get(key), dict):
            found[suffix] = schema[key]
    return found


def schema_losses(old: Schema, new: Schema | None, path: str = "") -> Iterator[str]:
    name = path.removeprefix(".") or "the kind"
    if new is None:
        yield f"{name} is gone"
        return
    if "type" in new and new["type"] != old.get("type"):
        yield f"{name} has changed its type to {new['type']}"
    if "enum" in new and "enum" not in old:
        yield f"{name} now takes only listed values"
    elif "enum" in new:
        yield from (f"{name} has lost the value {value}" for value in old["enum"] if value not in new["enum"])
    for step, child in children(old).items():
        yield from schema_losses(child, children(new).get(step), path + step)


def losses(released: str, current: str) -> list[str]:
    old, new = served_schemas(released), served_schemas(current)
    if not old:
        return ["the released file defines no kind"]
    found = [f"{kind}: {loss}" for kind in old for loss in schema_losses(old[kind], new.get(kind))]
    names = frozen_names(current)
    renamed = [kind for kind, it in frozen_names(released).items() if names.get(kind) != it]
    return found + [
        f"{kind}: spec.names has changed, and Crossplane would refuse the upgrade" for kind in renamed
    ]


def main() -> None:
    released, current = map(Path, sys.argv[1:])
    found = [
        f"{current / name}: {loss}"
        for name in FILES
        for loss in losses((released / name).read_text(), (current / name).read_text())
    ]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
