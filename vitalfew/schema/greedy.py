"""Settings and results of the methods that follow one path of models."""

from typing import Literal

from vitalfew.schema.base import MethodSpec, Selection


class StepwiseSpec(MethodSpec):
    plan = "vitalfew.search.stepwise:StepwisePlan"

    name: Literal["stepwise"] = "stepwise"


class StepwiseResult(Selection):
    method: Literal["stepwise"] = "stepwise"
    settings: StepwiseSpec


class LarsSpec(MethodSpec):
    plan = "vitalfew.search.lars:LarsPlan"

    name: Literal["lars"] = "lars"


class LarsResult(Selection):
    method: Literal["lars"] = "lars"
    settings: LarsSpec
