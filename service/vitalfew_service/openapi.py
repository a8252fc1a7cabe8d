"""The OpenAPI document. Run this module to print it."""

import json
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import TypeAdapter

from vitalfew.schema.events import Event
from vitalfew.schema.jobs import JobRequest, Problem

DESCRIPTION = """\
Finds the vital few variables in costly experiments and simulations.

Upload a data set, submit a job, then poll it or read its events. `Prefer: wait=30` on the
submission gives the finished job in one call. Every error is an RFC 9457 problem."""


def build_openapi(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title, version=app.version, description=DESCRIPTION, routes=app.routes
    )
    # Routes that parse or write these themselves, for speed, refer to them by name.
    by_name: list[Any] = [
        ("JobRequest", "validation", TypeAdapter(JobRequest)),
        ("Problem", "serialization", TypeAdapter(Problem)),
        ("Event", "serialization", TypeAdapter(Event)),
    ]
    roots, found = TypeAdapter.json_schemas(by_name, ref_template="#/components/schemas/{model}")
    components = document["components"]
    schemas = found["$defs"] | {"Event": roots["Event", "serialization"]} | components["schemas"]
    components["schemas"] = dict(sorted(schemas.items()))
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        if path not in ("/healthz", "/readyz"):
            for operation in operations.values():
                operation["security"] = [{"key": []}, {}]
    return document


if __name__ == "__main__":
    from vitalfew_service.app import create_app
    from vitalfew_service.helpers.protocol import Lines
    from vitalfew_workers.settings import Settings

    app = create_app(Settings(redis_url="redis://unused"), Lines())
    print(json.dumps(app.openapi(), indent=1, ensure_ascii=False))
