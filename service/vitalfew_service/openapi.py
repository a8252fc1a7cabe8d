"""The OpenAPI document. Run this module to print it."""

import json
from collections.abc import Mapping
from itertools import chain
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from vitalfew.schema.events import Event
from vitalfew.schema.jobs import JobRequest, PredictRequest, Problem

DESCRIPTION = """\
Finds the vital few variables in costly experiments and simulations.

Upload a data set, submit a job, then poll it or read its events. `Prefer: wait=30` on the
submission gives the finished job in one call. Every error is an RFC 9457 problem."""


Schema = dict[str, Any]

_TAGS = ["data sets", "jobs", "results", "operations"]
_ALWAYS_WHOLE = ("Job", "JobSummary", "Problem")
_FIRST_PATHS = ["/v1/datasets", "/v1/jobs"]


def build_openapi(app: FastAPI, plot_kinds: Mapping[str, list[str]]) -> Schema:
    document = get_openapi(
        title=app.title,
        version=app.version,
        description=DESCRIPTION,
        routes=app.routes,
        tags=[{"name": tag} for tag in _TAGS],
        servers=[{"url": "."}],  # Wherever this document is, under any prefix.
        # So a result's field that has a default is optional: an older stored result may lack it.
        separate_input_output_schemas=False,
    )
    paths, components = document["paths"], document["components"]
    document["paths"] = {path: paths[path] for path in (*_FIRST_PATHS, *paths)}
    components["schemas"] = _with_own_schemas(components["schemas"])
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in paths.items():
        if path not in ("/healthz", "/readyz"):
            for operation in operations.values():
                operation["security"] = [{"key": []}, {}]
    _list_plots(paths["/v1/jobs/{id}/plots/{kind}.{format}"]["get"], plot_kinds)
    return document


def _with_own_schemas(known: dict[str, Schema]) -> dict[str, Schema]:
    """Routes that parse or write these themselves, for speed, refer to them by name."""
    by_name: list[Any] = [
        ("JobRequest", "validation", TypeAdapter(JobRequest)),
        ("PredictRequest", "validation", TypeAdapter(PredictRequest)),
        ("Problem", "validation", TypeAdapter(Problem)),
        ("Event", "validation", TypeAdapter(Event)),
    ]
    roots, found = TypeAdapter.json_schemas(by_name, ref_template="#/components/schemas/{model}")
    schemas = known | found["$defs"] | {"Event": roots["Event", "validation"]}
    return {name: _for_generators(name, schemas[name]) for name in sorted(schemas)}


def _for_generators(name: str, schema: Schema) -> Schema:
    """Generators name a type by its title, and take a field that has a default for required."""
    schema["title"] = name
    for field, facts in schema.get("properties", {}).items():
        facts.pop("title", None)
        for choice in facts.get("anyOf", ()):
            if "const" in choice:  # Beside a number, a constant is taken for the only value.
                choice["enum"] = [choice.pop("const")]
        default = facts.pop("default", None)
        if "const" in facts or name in _ALWAYS_WHOLE:
            schema["required"] = list(dict.fromkeys([*schema.get("required", ()), field]))
        elif default is not None and field not in schema.get("required", ()):
            facts["x-default"], words = default, facts.get("description", "")
            if "efault" not in words:
                facts["description"] = f"{words} Default: `{json.dumps(default)}`.".lstrip()
    return schema


def _list_plots(operation: Schema, plot_kinds: Mapping[str, list[str]]) -> None:
    [kind] = (parameter for parameter in operation["parameters"] if parameter["name"] == "kind")
    kind["schema"]["enum"] = list(dict.fromkeys(chain.from_iterable(plot_kinds.values())))
    lines = (f"- `{method}`: {', '.join(kinds)}" for method, kinds in plot_kinds.items())
    kind["description"] = "By method:\n\n" + "\n".join(lines)


if __name__ == "__main__":
    from vitalfew_service.app import create_app
    from vitalfew_service.helpers import tasks
    from vitalfew_service.helpers.protocol import Lines
    from vitalfew_workers.settings import Settings

    app = create_app(Settings(redis_url="redis://unused"), Lines())
    document = build_openapi(app, json.loads(tasks.plot_kinds()))
    print(json.dumps(document, indent=1, ensure_ascii=False))
