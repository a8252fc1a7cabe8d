"""Settings and results of SAMS and the exhaustive search."""

from typing import Annotated, Any, Literal

from pydantic import Field

from vitalfew.schema.base import Count, Method, MethodSpec, Numeric, Proportion, Report, Scale
from vitalfew.schema.result import TermResult
from vitalfew.schema.terms import TermSettings, TermsSetting

LARGEST_MODEL = 100
Size = Annotated[int, Field(ge=1, le=LARGEST_MODEL), Numeric]


class SearchSettings(TermSettings):
    terms: TermsSetting = "auto"
    """The candidates: `main`, `interactions`, `quadratic`, `factorial`, or a list. `auto` is
    `quadratic` and, under the posterior, the three-factor interactions that can be estimated."""
    max_size: Size | None = None
    """The most terms that a reported model may have. Default: as many as the rows allow under the
    posterior, and from the data under another criterion."""
    stray_rate: Annotated[float, Field(ge=0, le=0.1), Numeric] | None = None
    """Under the posterior, the prior chance that a run is a stray one. 0 trusts every run.
    Default: 0.005, and less beyond 40 rows."""
    n_best: Annotated[int, Field(ge=1, le=1000), Numeric] = 20
    """How many models to list."""
    follow_up: Annotated[int, Field(ge=0, le=100), Numeric] = 0
    """How many more runs to propose: those that best tell the rival models apart."""


class SamsSpec(SearchSettings, MethodSpec):
    """Simulated annealing model search (Wolters and Bingham)."""

    method = Method(
        title="Simulated annealing model search",
        plan="vitalfew.search.sams.plan:SamsPlan",
        verdict="vitalfew.report.verdict:search",
        plots="vitalfew.plots.catalog:SAMS",
        warm_up=[{}, {"terms": "factorial", "heredity": "none", "criterion": "entropy"}],
    )

    name: Literal["sams"] = "sams"
    criterion: Literal["posterior", "entropy"] = "posterior"
    """What ranks the models. `entropy` is the paper's, and names a model even in pure noise."""
    model_size: Size | None = None
    """Terms in each of the oversized models that the search visits. Default: `max_size` + 2 if
    that is given, else from the data."""
    n_models: Count | None = None
    """Accepted moves over all chains, revisits included. Default: 10,000, and fewer where
    categorical factors make the models wide."""
    rho: Proportion = 0.95
    """Each accepted move multiplies the temperature by this."""
    kappa: Annotated[float, Field(ge=0.1, le=1000), Numeric] = 4
    """Search depth: about this many rejections for each accepted move."""
    p_min: Annotated[float, Field(ge=0, le=1), Numeric] | None = None
    """The least chance of accepting a move. Default: 0.01, and less beyond 200 terms."""
    chains: Annotated[int, Field(ge=1, le=256), Numeric] | None = None
    """Independent searches, which workers can share. Default: 1, and 4 or 8 for a long job."""
    n_good: Annotated[int, Field(ge=1, le=50_000), Numeric] | None = None
    """How many of the best distinct models form the good set. Default: from their RSS."""
    n_clusters: Annotated[int, Field(ge=1, le=20), Numeric] = 4
    """The most k-means clusters to sort the good models into."""


class ExhaustiveSpec(SearchSettings, MethodSpec):
    """Fits every model that heredity allows, up to `max_size` terms."""

    method = Method(
        title="Exhaustive search",
        plan="vitalfew.search.exhaustive.plan:ExhaustivePlan",
        verdict="vitalfew.report.verdict:search",
        plots="vitalfew.plots.catalog:SEARCH",
    )

    name: Literal["exhaustive"] = "exhaustive"
    criterion: Literal["posterior", "aicc", "bic", "rss"] = "posterior"
    """What ranks the models."""
    scan_size: Size | None = None
    """Every model of up to this many terms is fitted, and the posterior searches among larger ones.
    Default: `max_size` if that is given, else what takes about two seconds."""


class RankedModel(Report):
    terms: list[str]
    rss: float
    r2: float
    probability: float
    """That these terms, and no others, are active."""
    aicc: float | None
    """Null where the model leaves too few degrees of freedom."""
    bic: float


class SamsModel(RankedModel):
    frequency: float
    """The share of the good models that contain this one."""
    entropy: float
    """In bits: how far `frequency` exceeds chance. 0 where it does not."""


class Posterior(Report):
    source: Literal["exact", "leading", "search"]
    """`exact`: summed over every model. `leading`: every model was fitted, and the sum is over
    the best fits of each size. `search`: summed over the models that the search led to."""
    models_scored: int
    nothing_active: float
    """The probability that no term is active, apart from forced ones."""
    inclusion: dict[str, float]
    """The probability that a term is active, highest first. Terms under 0.0001 are left out."""
    scales: dict[str, float] = Field(default_factory=dict)
    """The probability of each scale of the response that was weighed."""
    searches_agree: bool = True
    """False if independent searches still gave different probabilities, which are then rough."""


class TermPair(Report):
    terms: tuple[str, str]
    frequency: float


class Raster(Report):
    """Good models from best to worst, evenly thinned to 500. Each list has an entry per model."""

    term_names: list[str]
    """The terms that occur in these models, main effects first."""
    rank: list[int]
    """Place in the good set, from 1."""
    terms: list[list[int]]
    """Indices into `term_names`."""
    coefficients: list[list[float]]
    """Coded, in the order of `terms`. A term of several columns shows its root mean square."""
    rss: list[float]
    cluster: list[int]
    """From 0, numbered in the order of each cluster's best model."""


class GoodModels(Report):
    """The best distinct models that the search visited.

    Unless `n_good` was given, they end with the last one that holds all the selected terms.
    """

    count: int
    scale: Scale = "identity"
    """The scale of the response on which the search walked."""
    term_frequencies: dict[str, float]
    """The share of good models that hold a term, highest first, for up to 500 terms."""
    pair_frequencies: list[TermPair]
    """The 200 most frequent pairs, highest first."""
    raster: Raster


class Doubt(Report):
    """Two rival models, by the terms that they do not share."""

    either: list[str]
    """Only in the more probable model. May be empty, and so may `or_else`."""
    or_else: list[str]
    separation: float
    """How far apart their predictions of the proposed runs are, in standard deviations."""


Run = dict[str, float | str]


class SearchResult(TermResult):
    n_terms: int
    """Candidate terms."""
    models_evaluated: int
    """Accepted moves for SAMS; full-rank, non-empty models for the exhaustive search."""
    posterior: Posterior
    follow_up: list[Run] = Field(default_factory=list)
    """Runs to do, each a mapping from factor to setting, in the data's own units and labels."""
    follow_up_labels: list[Run] = Field(default_factory=list)
    """For each of those runs, its weight and its new labels in the random effects, if any."""
    follow_up_settles: list[Doubt] = Field(default_factory=list)
    """The most probable model against its strongest rivals."""

    def follow_up_records(self) -> list[dict[str, Any]]:
        """The runs with every column of the data, so that they can be added to it."""
        empty = dict.fromkeys(column.name for column in self.columns)
        runs = zip(self.follow_up, self.follow_up_labels, strict=True)
        return [empty | run | labels for run, labels in runs]


class SamsResult(SearchResult):
    method: Literal["sams"] = "sams"
    settings: SamsSpec
    models: list[SamsModel]
    """Non-empty models, best first. Their fits allow for all that `fit` allows for."""
    good_models: GoodModels

    def records(self) -> list[dict[str, Any]]:
        return [_record(rank, model) for rank, model in enumerate(self.models, 1)]

    def record_fields(self) -> list[str]:
        return ["rank", *SamsModel.model_fields]


class ExhaustiveResult(SearchResult):
    method: Literal["exhaustive"] = "exhaustive"
    settings: ExhaustiveSpec
    models: list[RankedModel]
    """Non-empty models, best first."""
    best_by_size: list[RankedModel]
    """The best model of each size, by the criterion."""

    def records(self) -> list[dict[str, Any]]:
        return [_record(rank, model) for rank, model in enumerate(self.models, 1)]

    def record_fields(self) -> list[str]:
        return ["rank", *RankedModel.model_fields]


def _record(rank: int, model: RankedModel) -> dict[str, Any]:
    return {"rank": rank, **model.model_dump(), "terms": " + ".join(model.terms)}
