"""A result's tables as text, for both the page and the terminal."""

import re
from collections import Counter
from dataclasses import dataclass, field

from vitalfew.errors import percent
from vitalfew.plots.chances import (
    Explanation,
    Search,
    effects,
    forced_terms,
    found_terms,
    leading,
    mixture_components,
    term_parts,
)
from vitalfew.plots.numbers import number, on_scale, rounded
from vitalfew.plots.surface import is_logarithmic
from vitalfew.report.export import follow_up_csv
from vitalfew.report.wording import CRITERIA, changes, counted, joined, swaps
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.schema.result import Selection, TermResult
from vitalfew.schema.screening import CartResult, FdrResult
from vitalfew.schema.search import Doubt

_MOST_TERMS = 40
_MOST_RIVALS = 7
_MOST_VARIABLES = 20
_SETTLING = 2
_NOTATION = {
    ":": "A:B is the interaction of A and B.",
    "^": "A^2 is a curve in A.",
    "[": "A[x] is the label x against the mean of A's labels.",
}
_SOURCES = {
    "exact": "Probabilities are exact, from all",
    "leading": "Every model was fitted. Probabilities come from the best",
    "search": "Probabilities come from the search, which weighed",
}


@dataclass(frozen=True)
class Grid:
    title: str
    rows: list[dict[str, str]]
    """By heading. The first cell names the row, and the others are figures."""
    note: str = ""
    marked: list[bool] = field(default_factory=list)
    """Whether each row is selected."""
    csv: str = ""
    """For the page to offer as a file."""

    @property
    def widths(self) -> list[int]:
        """The letters that each column needs, if only its heading wraps."""
        return [
            max(*map(len, ["", *heading.split()]), *(len(row[heading]) for row in self.rows))
            for heading in self.rows[0]
        ]


def terms(result: Selection) -> Grid:
    fit, forced = result.fit, forced_terms(result)
    estimates = {row.term: row for row in fit.terms}
    chances = dict.fromkeys(forced, "forced")
    if isinstance(result, Search):
        chances |= {effect.terms[0]: percent(effect.probability) for effect in effects(result)}
    rows = []
    for name, coefficient in list(fit.coded_coefficients.items())[:_MOST_TERMS]:
        row = {"Term": name, "Coefficient": number(coefficient)}
        if estimate := estimates.get(name):
            row["Term"] += f" (or {joined(estimate.aliases, 'or')})" if estimate.aliases else ""
            row["95% interval"] = _interval(estimate.low, estimate.high)
            row["p-value"] = number(estimate.p_value, ".2g")
        if chances:
            row["Active"] = chances.get(_term_of(name, result), "–")
        rows.append(row)
    note = f"Coefficients are for {on_scale(result.response, fit.scale)}. {_coding(result)}"
    for sign, meaning in _NOTATION.items():
        note += f" {meaning}" * any(sign in name for name in fit.coded_coefficients)
    if fit.terms:
        note += (
            " Intervals and p-values are conditional on the selection: they take the terms as "
            "chosen beforehand, and so overstate the evidence."
        )
    if not isinstance(result, TermResult):
        note += " Each row tests one term, so a variable that matters can have a term near 0."
    if isinstance(result, Search):
        note += " “Active” is the probability of an effect, which allows for the search."
        note += " A factor's labels share one." * (
            len(fit.coded_coefficients) > len(result.selected)
        )
    if isinstance(result, TermResult) and (parents := _idle_parents(result)):
        note += f" Near 0, but part of a curve or an interaction: {joined(parents)}."
    return Grid("Terms", rows, note + _more(len(fit.coded_coefficients) - len(rows)))


def _idle_parents(result: Selection) -> list[str]:
    """The main effects whose interval holds 0, and that are part of another selected term."""
    parts = Counter(part.split("^")[0] for term in result.selected for part in term_parts(term))
    idle = [row.term for row in result.fit.terms if (row.p_value or 0) > 0.05]
    return [term for term in idle if parts[term] > 1]


def _coding(result: Selection) -> str:
    codes = result.model.factors if result.model else []
    pairs = [
        f"{code.labels[1]} for {code.name}"
        for code in codes
        if code.kind == "label" and len(code.labels) == 2 and code.name in result.selected_variables
        if code.labels != ["-", "+"]
    ]
    text = "Each factor is coded from −1 to 1"
    if mixture_components(result):
        text = (
            "A mixture's components are coded from 0 at their least share, to add up to 1, so "
            "compare their coefficients with each other, not with 0. Any other factor is coded "
            "from −1 to 1"
        )
    text += f", where 1 is {joined(pairs)}." if pairs else "."
    logs = [code.name for code in codes if is_logarithmic(code)]
    logs = [name for name in logs if name in result.selected_variables]
    return f"{text} For {joined(logs)}, it is the logarithm that is coded." if logs else text


def _interval(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "–"
    span = max(high - low, 1e-4 * abs(high))
    return f"{rounded(low, span)} to {rounded(high, span)}"


def follow_up(result: Search) -> Grid:
    rows = [
        {"New run": str(at)} | {name: _setting(value) for name, value in (run | labels).items()}
        for at, (run, labels) in enumerate(
            zip(result.follow_up, result.follow_up_labels, strict=True), 1
        )
    ]
    note = " ".join(map(_settled, result.follow_up_settles))
    return Grid("Follow-up runs", rows, note, csv=follow_up_csv(result))


def _setting(value: object) -> str:
    return number(value, ".12g") if isinstance(value, float) else str(value)


def _settled(doubt: Doubt) -> str:
    if doubt.either and doubt.or_else:
        question = f"{joined(doubt.either)} against {joined(doubt.or_else)}"
    else:
        question = f"With or without {joined(doubt.either or doubt.or_else)}"
    weak = ", too few to settle it" * (doubt.separation < _SETTLING)
    gap = f"{doubt.separation:.1f} standard deviations{weak}"
    return f"{question}: the predictions of these runs differ by {gap}."


def _term_of(column: str, result: Selection) -> str:
    """A term with labels has a column for each, such as A[x]:B for A:B."""
    if column in result.selected:
        return column
    for term in sorted(result.selected, key=lambda term: -term.count(":")):  # A[x]:B[y] fits A too.
        if re.fullmatch(r"(\[.*\])?:".join(map(re.escape, term.split(":"))) + r"(\[.*\])?", column):
            return term
    return column


def _more(hidden: int) -> str:
    return f" The JSON result has {counted(hidden, 'more row')}." * (hidden > 0)


def rivals(result: Search) -> Grid:
    listed, rows = leading(result, _MOST_RIVALS), []
    forced, criterion = bool(forced_terms(result)), result.settings.criterion
    own = next((rival for rival in listed if rival.selected), None)
    for rival in listed:
        model = rival.models[0] if rival.models else None
        row = {
            "Terms": _rival_terms(result, rival, own) or f"nothing {'else ' * forced}is active",
            "Probability": percent(rival.probability),
            "R²": number(model.r2 if model else None, ".3f"),
        }
        if criterion not in ("posterior", "rss"):
            row[CRITERIA[criterion]] = number(getattr(model, criterion, None))
        rows.append(row)
    note = "“Adds” and “drops” compare with the selected model. " * bool(found_terms(result))
    note += "Models that fit exactly alike share a row. " * any(each.models[1:] for each in listed)
    note += "Each also holds the forced terms. " * forced + (
        f"{_SOURCES[result.posterior.source]} {result.posterior.models_scored:,} models made of "
        f"{counted(result.n_terms, 'candidate term')}."
    )
    return Grid("Rival models", rows, note, [rival.selected for rival in listed])


def _rival_terms(result: Search, rival: Explanation, own: Explanation | None) -> str:
    """As changes to the selected model, whose own aliases need no repeating."""
    found = found_terms(result)
    if rival is own or not (found and rival.terms):
        return ", ".join(rival.terms) + swaps(rival.replaceable, rival.stand_ins)
    told = [*own.replaceable, *own.stand_ins] if own else []
    return changes(found, rival.terms) + swaps(
        [term for term in rival.replaceable if term not in told],
        [term for term in rival.stand_ins if term not in told],
    )


def variables(result: FdrResult | CartResult) -> Grid:
    records = sorted(result.records(), key=lambda record: not record["selected"])
    shown, rows = records[: min(len(result.selected) + 3, _MOST_VARIABLES)], []
    for record in shown:
        group = "" if record.get("group") is None else f" (group {record['group'] + 1})"
        row = {
            "Variable": record["name"] + group,
            "Selected": "yes" if record["selected"] else "no",
        }
        if isinstance(result, CartResult):
            row["Importance"] = number(record["importance"], ".1f")
        else:
            row["Share"] = percent(share) if (share := record["importance"]) else "–"
            if (share := record["failure_importance"]) is not None:
                row["Share of failure"] = percent(share) if share else "–"
            row["p-value"] = number(record["p_value"], ".2g")
            row["q-value"] = number(record["q_value"], ".2g")
        rows.append(row)
    note = (
        f"Shares are of the variance of {result.response}. They include interactions, so their sum "
        "can pass 100%."
    ) * any(row.get("Share", "–") != "–" for row in rows)
    note += " “Share of failure” is of the variance of whether a run fails." * any(
        "Share of failure" in row for row in rows
    )
    marked = [record["selected"] for record in shown]
    return Grid("Leading variables", rows, (note + _more(len(records) - len(rows))).strip(), marked)


def subsets(result: EvaluateResult) -> Grid:
    rows = [
        {
            "Subset": subset.name,
            "Variables": f"{subset.n_variables:,}",
            "R² unseen": number(subset.r2, ".3f"),
            "R² fitted": number(subset.training_r2, ".3f"),
            "RMSE": number(subset.rmse),
            "Median error": number(100 * subset.relative_error.median, ".3g") + "%",
        }
        for subset in result.subsets
    ]
    members = [
        f"{subset.name} holds {joined(subset.variables)}."
        for subset in result.subsets
        if subset.kind in ("selected", "fixed") and subset.variables
    ]
    return Grid("Subsets", rows, " ".join(members))
