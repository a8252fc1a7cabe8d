"""Settings and results of the check of a selection by a metamodel."""

from typing import Literal

from vitalfew.schema.base import MethodSpec, Result


class EvaluateSpec(MethodSpec):
    plan = "vitalfew.metamodels.evaluate:EvaluatePlan"

    name: Literal["evaluate"] = "evaluate"


class EvaluateResult(Result):
    method: Literal["evaluate"] = "evaluate"
    settings: EvaluateSpec
