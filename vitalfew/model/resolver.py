"""From the names in a heredity specification to numbered candidate terms."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import Limits
from vitalfew.model.candidates import candidate_terms
from vitalfew.model.encoding import Encoding
from vitalfew.model.term import (
    Term,
    is_main_effect,
    main_effect,
    natural_parents,
    parse_term,
    term_name,
)
from vitalfew.schema.terms import HereditySpec, TermSettings


class Resolver:
    """Turns the names in a specification into candidates."""

    def __init__(
        self, encoding: Encoding, spec: HereditySpec, settings: TermSettings, limits: Limits
    ) -> None:
        self.spec = spec
        self.columns = encoding.sample.names
        self.positions = {name: index for index, name in enumerate(self.columns)}
        self.blocks = [self._block(encoding, name) for name in spec.blocks]
        block_columns = {block[0][0] for block in self.blocks}
        self._number(candidate_terms(encoding, settings.terms, limits, block_columns))
        self.custom = {
            self._candidate(child, "parents"): [self._candidate(name, "parents") for name in names]
            for child, names in spec.parents.items()
        }
        if self.custom:
            self._number(self._parents_first())

    def ids(self, names: Iterable[str], setting: str) -> list[int]:
        return sorted({self.index[self._candidate(name, setting)] for name in names})

    def parents(self) -> list[list[int]]:
        # A large family is nearly all products of two, which spares them the general case.
        plain = not self.custom and self.spec.rule != "none"
        mains = {
            term[0]: at for at, term in enumerate(self.terms) if plain and is_main_effect(term)
        }
        return [
            [mains[term[0]], mains[term[1]]]
            if len(term) == 2 and term[0] in mains and term[1] in mains
            else sorted({self.index[parent] for parent in self._parents_of(term)})
            for term in self.terms
        ]

    def _number(self, terms: list[Term]) -> None:
        self.terms = terms
        self.index = {term: at for at, term in enumerate(terms)}

    def _name(self, term: Term) -> str:
        return term_name(term, self.columns)

    def _block(self, encoding: Encoding, name: str) -> Term:
        if name not in self.positions:
            raise InputError(
                f"'heredity.blocks' names {quoted(name)}, which is not a predictor that varies. "
                f"There are {listed(self.columns)}."
            )
        if encoding.factor(self.positions[name]).max_degree > 1:
            raise InputError(
                f"The block {quoted(name)} holds numbers. List it in 'categorical' to give each "
                "block its own level, or move it to 'heredity.forced' to fit a trend."
            )
        return main_effect(self.positions[name])

    def _candidate(self, name: str, setting: str) -> Term:
        term = parse_term(name, self.positions)
        if term not in self.index:
            raise InputError(
                f"'heredity.{setting}' names {quoted(name)}, which is not a candidate term: "
                "add it to 'terms', or remove it."
            )
        return term

    def _parents_of(self, term: Term) -> list[Term]:
        if term in self.custom:
            return self.custom[term]
        natural = [] if self.spec.rule == "none" else natural_parents(term)
        known = [parent for parent in natural if parent in self.index]
        if known != natural and (self.spec.rule == "strong" or not known):
            missing = [self._name(parent) for parent in natural if parent not in known]
            raise InputError(
                f"Under {self.spec.rule} heredity {quoted(self._name(term))} can never enter, "
                f"since 'terms' lacks {listed(missing)}. Add what it needs, give it other "
                "'parents', or set 'heredity' to 'none'."
            )
        return known

    def _parents_first(self) -> list[Term]:
        graph = {term: self._parents_of(term) for term in self.terms}
        depth: dict[Term, int] = {}
        try:
            for term in TopologicalSorter(graph).static_order():
                depth[term] = 1 + max((depth[parent] for parent in graph[term]), default=0)
        except CycleError as error:
            raise InputError(
                f"'heredity.parents' has a cycle, {listed(map(self._name, error.args[1]))}: "
                "no term may be its own ancestor."
            ) from None
        return sorted(self.terms, key=depth.__getitem__)
