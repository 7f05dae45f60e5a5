"""Every setting, with its default and its valid range."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from lngspark.errors import InputError

Measure = Literal["cng", "scap", "rlp", "d1", "d2"]
Unit = Literal["chars", "bytes"]
Positive = Annotated[int, Meta(ge=1, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]
NOT_EMPTY = Meta(min_length=1)

MEASURES: tuple[Measure, ...] = get_args(Measure)
IN_PROCESS = "none"


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Flags win over the TOML file, and the file over these defaults."""

    method: Annotated[str, NOT_EMPTY] | None = None
    top: Annotated[int, Meta(ge=1, le=1000)] = 10
    exhaustive: bool = False
    shortlist: Annotated[int, Meta(ge=10, le=1000)] = 24
    fdr: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    folds: Annotated[int, Meta(ge=2, le=100)] = 10

    language: Annotated[str, Meta(pattern="^[a-z]{2,3}$")] | None = None
    encoding: str | None = None
    include: tuple[str, ...] = ()
    text_column: str = "text"
    author_column: str = "author"
    id_column: str = "doc_id"
    authors_from_names: bool = False

    master: str | None = None
    partitions: Positive | None = None
    broadcast_mb: Annotated[float, Meta(gt=0, le=1_000_000)] | None = None

    measures: Annotated[tuple[Measure, ...], NOT_EMPTY] = MEASURES
    n: Annotated[tuple[Annotated[int, Meta(ge=1, le=12)], ...], NOT_EMPTY] = (3, 4, 5)
    size: Annotated[tuple[Positive, ...], NOT_EMPTY] = (1000,)
    unit: Unit = "chars"

    classifier: Literal["svm", "bayes-net", "naive-bayes", "table", "tree", "knn"] | None = None
    words: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    cosine: bool = False
    band: tuple[Share, Share] | None = None

    def __post_init__(self) -> None:
        if self.band and not self.band[0] <= 0.5 <= self.band[1]:
            raise ValueError("`band` must run from at most 0.5 to at least 0.5")
        if self.method == "hytai" and (self.words or 0) > 400:
            raise ValueError("`words` is at most 400 for hytai")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise ValueError(f"unknown encoding {self.encoding!r}") from None


def make_settings(config: Mapping[str, Any] | None = None, /, **flags: Any) -> Settings:
    """Validated settings from a file's values and flags. A flag that is None was not given."""
    values = dict(config or {})
    values |= {name: value for name, value in flags.items() if value is not None}
    for name, default in msgspec.structs.asdict(Settings()).items():
        if isinstance(default, tuple) and isinstance(values.get(name), str | int):
            values[name] = [values[name]]
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("Object contains unknown field", "unknown key")
        for name, choices in (("measures", MEASURES), ("unit", get_args(Unit))):
            problem += f" (choose from {', '.join(choices)})" * (f"$.{name}" in problem)
        raise InputError(f"Wrong setting: {problem.replace('$.', '')}.") from None
