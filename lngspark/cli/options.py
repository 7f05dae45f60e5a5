"""The flags, in the groups that commands share. Their defaults live in `Settings`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

type Decorator = Callable[[Any], Any]


class _Commas(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "a,b,…"

    def __init__(self, item: Callable[[str], Any]) -> None:
        self._item = item

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        try:
            return [self._item(part.strip()) for part in value.split(",")]
        except ValueError:
            self.fail(f"{value!r} is not a list like 3,4,5", param, ctx)


def _group(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _flag(name: str, text: str) -> Decorator:
    return click.option(name, is_flag=True, default=None, help=text)


def output(what: str, required: bool = True) -> Decorator:
    return _group(
        click.option("-o", "--output", metavar=what, required=required, help="Folder to write."),
        _flag("--overwrite", "Replace what lngspark wrote there earlier."),
    )


def method(choices: str) -> Decorator:
    return click.option("--method", metavar="M", help=choices)


model = click.option("--model", metavar="MODEL", help="What `train` wrote.")
background = click.option("--background", metavar="AUTHORS", help="Texts by other people.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
top = click.option("--top", type=int, metavar="K", help="Candidates to keep for each.  [10]")
exhaustive = _flag("--exhaustive", "Score every pair, with no shortlist.")
shortlist = click.option("--shortlist", type=int, help="fusion: authors in the full vote.  [24]")
fdr = click.option("--fdr", type=float, help="Share of `same` that may be wrong.  [0.05]")
folds = click.option("--folds", type=int, help="Folds of cross-validation.  [10]")

lng = _group(
    click.option("--measures", type=_Commas(str), help="lng: any of cng,scap,rlp,d1,d2.  [all]"),
    click.option("--n", type=_Commas(int), help="lng: n-gram lengths.  [3,4,5]"),
    click.option("--size", type=_Commas(int), help="lng: profile sizes, L.  [1000]"),
    click.option("--unit", metavar="chars|bytes", help="lng: what n-grams are made of.  [chars]"),
)
delta = _group(
    click.option("--words", type=int, metavar="M", help="Delta: commonest words to use.  [150]"),
    _flag("--cosine", "Delta: use cosine Delta."),
)
hytai = _group(
    delta,
    click.option("--classifier", help="hytai: svm, bayes-net, naive-bayes, table, tree or knn."),
    click.option("--band", type=_Commas(float), help="hytai: scores left undecided.  [0.4,0.6]"),
)
reading = _group(
    click.option("--language", metavar="CODE", help="Such as en.  [found for each text]"),
    click.option("--encoding", help="Such as cp1252.  [found for each file]"),
    click.option("--include", metavar="GLOB", multiple=True, help="Read these files as text too."),
    _flag("--authors-from-names", "Take authors from file names like author_title.txt."),
    click.option("--text-column", metavar="NAME", help="[text]"),
    click.option("--author-column", metavar="NAME", help="[author]"),
    click.option("--id-column", metavar="NAME", help="[doc_id]"),
)
running = _group(
    click.option("--config", type=click.Path(path_type=Path), help="TOML file of settings."),
    click.option("--master", metavar="URL", help="Spark master, or `none` for this process."),
    click.option("--partitions", type=int, help="[one per 64 MB]"),
    click.option("--verbose", is_flag=True, help="Show Spark's log, and tracebacks."),
)
broadcast = click.option(
    "--broadcast-mb", type=float, help="Most profiles to broadcast at once.  [1500 on Spark]"
)
