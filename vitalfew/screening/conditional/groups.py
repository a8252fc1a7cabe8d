"""Turns discoveries and their substitutes into groups that do not overlap."""

from vitalfew.arrays import Floats, Ints
from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.evidence import disjoint
from vitalfew.screening.step_up import step_up


def settle_groups(
    sets: list[list[int]], p_values: Floats, variables: Ints, spec: FdrSpec
) -> list[list[int]]:
    """The groups, each led by its best variable. Raises `p_values` to match.

    Each set is a variable and then its substitutes. A false group misleads about several
    variables, so its p-value is multiplied by its size.
    """
    for leader, *others in sets:
        p_values[leader] = min(1.0, p_values[leader] * (1 + len(others)))
    selected = set(variables[step_up(p_values[variables], spec).selected].tolist())
    groups = disjoint([members for members in sets if members[0] in selected])
    return [sorted(group, key=lambda j: (p_values[j], j)) for group in groups if len(group) > 1]
