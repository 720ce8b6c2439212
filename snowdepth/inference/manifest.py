"""manifest.json: all that is known about one version of a model."""

from typing import Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from snowdepth.features.derivations import Derivation
from snowdepth.features.provenance import Provenance
from snowdepth.inference.origin import Record, TrainedPair, TrainingGround
from snowdepth.scores import Scores

FORMAT = 2


class Histogram(Record):
    """`counts[i]` rows lie in (`edges[i - 1]`, `edges[i]`]; the first and last bins are open."""

    edges: list[float]
    counts: list[int]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.counts) != len(self.edges) + 1 or self.edges != sorted(self.edges):
            raise ValueError("needs ascending edges, and one more count than edges")
        return self


class ColumnSummary(Record):
    """A feature or the target, as it was in the training rows."""

    name: str
    unit: str
    min: float
    max: float
    mean: float
    std: float
    quartiles: tuple[float, float, float]
    histogram: Histogram = Field(description="At most ten bins of about equal counts")


class TrainingData(Record):
    name: str
    sha256: str
    rows: int = Field(description="Rows used")
    dropped: dict[str, int] = Field(description="Rows left out, by reason")
    credit: str | None = None


class Validation(Record):
    """How the headline scores were taken, and the figures to read them against."""

    scheme: Literal["spatial-blocks", "consecutive-rows", "held-out-table"]
    description: str
    folds: int
    block_size: float | None = Field(None, description="m")
    random_split: Scores | None = Field(description="Flattering, as it splits neighbours")
    mean_baseline: Scores = Field(description="Always predicting the mean, on the same folds")
    interval_coverage: float = Field(description="Share of held-out rows inside their interval")
    interval_width: float = Field(description="Mean held-out width, m")
    outside_share: float = Field(description="Share of held-out rows that were outside")


class Figure(Record):
    """A picture drawn at training time, while the rows were at hand."""

    file: str
    title: str
    caption: str


class Manifest(Record):
    """The model folder fills in `version` and `files` as it publishes."""

    format: int = FORMAT
    name: str
    version: int = 0
    family: str
    created: str = Field(description="ISO 8601, UTC")
    features: list[ColumnSummary] = Field(min_length=1)
    target: ColumnSummary
    scores: Scores
    beats_mean: bool
    notes: list[str] = Field([], description="Cautions to show wherever the scores are shown")
    validation: Validation
    importances: dict[str, float] = Field(description="Share of each feature, adding up to 1")
    recipe: dict[str, Any]
    seed: int | None
    data: TrainingData
    scene: Provenance = Provenance()
    # Format 2 added these three.
    derived: list[Derivation] = Field([], description="The features that `map` works out itself")
    pairs: list[TrainedPair] = Field([], description="The interferograms that held rows")
    ground: TrainingGround | None = None
    libraries: dict[str, str] = Field(description="Versions, by distribution name")
    figures: list[Figure] = Field([])
    files: dict[str, str] = Field({}, description="SHA-256 of each file of the version")

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @property
    def trained_pairs(self) -> list[TrainedPair]:
        return self.pairs or [TrainedPair(scene=self.scene)]

    @property
    def interferograms(self) -> str:
        return "; ".join(pair.scene.interferogram() for pair in self.trained_pairs)

    @computed_field(description="Where and when the model holds")  # type: ignore[prop-decorator]
    @property
    def holds_for(self) -> str:
        named = "" if self.interferograms == "unknown" else f" ({self.interferograms})"
        date = f"It holds only for the radar passes that it was trained on{named}"
        if self.ground:
            place = self.ground.describe()
            return f"{date}. Its training ground is {place}, and intervals widen away from there."
        # A credit starts with the campaign and its site.
        site = f" ({self.data.credit.partition('. ')[0]})" if self.data.credit else ""
        return f"{date}, and for the place of its rows{site}."

    def summary(self) -> dict[str, Any]:
        """The model's entry in a list of models."""
        fields = {"name", "version", "family", "created", "scores", "beats_mean", "notes"}
        return {**self.model_dump(mode="json", include=fields), "features": self.feature_names}
