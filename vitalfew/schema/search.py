"""Settings and results of SAMS and the exhaustive search."""

from typing import Literal

from vitalfew.schema.base import MethodSpec, Selection


class SamsSpec(MethodSpec):
    plan = "vitalfew.search.sams:SamsPlan"

    name: Literal["sams"] = "sams"


class SamsResult(Selection):
    method: Literal["sams"] = "sams"
    settings: SamsSpec


class ExhaustiveSpec(MethodSpec):
    plan = "vitalfew.search.exhaustive:ExhaustivePlan"

    name: Literal["exhaustive"] = "exhaustive"


class ExhaustiveResult(Selection):
    method: Literal["exhaustive"] = "exhaustive"
    settings: ExhaustiveSpec
