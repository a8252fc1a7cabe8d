"""Settings and results of FDR screening and CART importance."""

from typing import Literal

from vitalfew.schema.base import MethodSpec, Selection


class FdrSpec(MethodSpec):
    plan = "vitalfew.screening.fdr:FdrPlan"

    name: Literal["fdr"] = "fdr"


class FdrResult(Selection):
    method: Literal["fdr"] = "fdr"
    settings: FdrSpec


class CartSpec(MethodSpec):
    plan = "vitalfew.screening.cart:CartPlan"

    name: Literal["cart"] = "cart"


class CartResult(Selection):
    method: Literal["cart"] = "cart"
    settings: CartSpec
