"""The columns that a study may use, and which of them are truth."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from jetloom.errors import JetloomError, suggest
from jetloom.readers.records import KINEMATICS
from jetloom.study.expressions import parse
from jetloom.study.load import Loaded
from jetloom.study.recipes import CACHE_COLUMNS, is_truth
from jetloom.table import node_kind


@dataclass
class Catalogue:
    """`sources` has, for each column, the skim's columns that it is made from."""

    sources: dict[str, frozenset[str]]
    lacking: dict[str, str] = field(default_factory=dict)  # columns of some samples only, and one that lacks each
    labels: set[str] = field(default_factory=set)  # stored columns that classes are made from

    def require(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if name in self.lacking:
                raise JetloomError(f"The sample {self.lacking[name]!r} has no column {name!r}. Do without one of them.")
            if name not in self.sources:
                raise JetloomError(f"Unknown column {name!r}. {suggest(name, self.sources)}")

    def check(self, text: str | None, kind: str | None = None) -> None:
        """That an expression's columns exist, and it has a value for each node of `kind`, or for each jet."""
        if text is None:
            return
        expression = parse(text)
        self.require(expression.columns)
        if expression.kind not in (None, kind):
            raise JetloomError(
                f"{text!r} has a value for each {expression.kind}, where one for each {kind or 'jet'} is needed. "
                f"Reduce it, as with sum() or count(); such a feature is named {expression.kind}_*."
            )
        if kind and not any(node_kind(name) == kind for name in self.sources):
            raise JetloomError(f"The samples have no {kind}_* columns. Remove this.")

    def truth_behind(self, names: Iterable[str]) -> list[str]:
        """The truth and bookkeeping columns that these depend on."""
        found = frozenset().union(*(self.sources[name] for name in names))
        return sorted(name for name in found if is_truth(name) or name in self.labels)


def catalogue_of(loaded: Loaded, skims: dict[str, list[str]]) -> Catalogue:
    """The columns that all samples' `skims` have, and the study's features; its cuts and classes are checked too."""
    study, at = loaded.study, loaded.document.at
    every = dict.fromkeys(name for columns in skims.values() for name in columns)
    lacking = {name: sample for name in every for sample, columns in skims.items() if name not in columns}
    catalogue = Catalogue({name: frozenset([name]) for name in every if name not in lacking}, lacking)

    for name, text in study.graphs.features.items():
        with at("graphs", "features", name):
            if name in every or name in catalogue.sources or name in CACHE_COLUMNS or not name.isidentifier():
                raise JetloomError("A feature needs a name of letters, digits and _ that no column has. Rename it.")
            catalogue.check(text, node_kind(name))
            catalogue.sources[name] = frozenset().union(*(catalogue.sources[used] for used in parse(text).columns))
    with at("graphs", "select"):
        catalogue.check(study.graphs.select)
    for kind, nodes in (("track", study.graphs.tracks), ("part", study.graphs.parts)):
        for key, value in nodes.model_dump(exclude_none=True).items():
            with at("graphs", f"{kind}s", key):
                catalogue.check(str(value), kind)
    with at("graphs", "reweight"):
        for text in study.graphs.reweight:
            catalogue.check(text)
    for name, wanted in study.classes.items():
        with at("classes", name):
            catalogue.check(wanted.select)
            used = set().union(*(catalogue.sources[column] for column in parse(wanted.select).columns))
            catalogue.labels |= {column for column in used if not node_kind(column) and column not in KINEMATICS}
            require_names("sample", wanted.samples or [], study.samples)
    return catalogue


def require_names(what: str, names: Iterable[str], valid: Iterable[str]) -> None:
    for name in names:
        if name not in valid:
            raise JetloomError(f"Unknown {what} {name!r}. {suggest(name, valid)}")
