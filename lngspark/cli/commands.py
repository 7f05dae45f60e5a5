"""The commands. Each imports its job only when it runs, so that `--help` is instant."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from lngspark.cli import display, options
from lngspark.version import __version__
lazy from lngspark.execution.spark.session import Session
lazy from lngspark.pipelines.evaluate import evaluate as run_evaluate
lazy from lngspark.pipelines.index import index as run_index
lazy from lngspark.pipelines.ingest import ingest as run_ingest
lazy from lngspark.pipelines.link import link as run_link
lazy from lngspark.pipelines.report import report as run_report
lazy from lngspark.pipelines.run import Call, Cluster
lazy from lngspark.pipelines.screen import screen as run_screen
lazy from lngspark.pipelines.train import train as run_train
lazy from lngspark.pipelines.verify import verify_case, verify_problems
lazy from lngspark.reading.config import read_config
lazy from lngspark.settings import make_settings


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _SeveralKnown(click.Command):
    """`--known a b c`, as a shell expands `--known letters/*`. Click takes one value a flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        flag = None
        for argument in args:
            if argument.startswith("-"):
                flag = argument.partition("=")[0]
            elif flag == "--known" and spelled[-1] != flag:
                spelled.append(flag)
            spelled.append(argument)
        return super().parse_args(ctx, spelled)


@click.group(cls=_InOrder, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lngspark")
def cli() -> None:
    """Who wrote this? Verify one disputed text, or screen millions.

    \b
    TEXTS     a file, a folder of files, or a table with a `text` column
    AUTHORS   a sub-folder per author, or a table with an `author` column too
    PROBLEMS  PAN folders of known*.txt and unknown.txt, or a pairs.jsonl
    """


@cli.command(cls=_SeveralKnown)
@click.argument("problems", required=False)
@click.option("--known", metavar="TEXTS...", multiple=True, help="Texts by the suspected author.")
@click.option("--questioned", metavar="FILE", help="The disputed text.")
@options.model
@options.method("fusion, lng or hytai.  [fusion]")
@options.background
@options.output("OUT", required=False)
@options.as_json
@options.lng
@options.hytai
@options.reading
@options.running
def verify(
    problems: str | None,
    known: tuple[str, ...],
    questioned: str | None,
    model: str | None,
    background: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Did the author of the known texts write the questioned one?"""
    if problems and not known and not questioned:
        if not flags["output"]:
            raise click.UsageError("A batch of PROBLEMS needs -o OUT.")
        with _call(flags) as call:
            run, results = verify_problems(problems, model, background, call)
        click.echo(json.dumps(run.record["counts"])) if as_json else display.verdicts(results)
    elif known and questioned and not problems:
        with _call(flags) as call:
            run, results = verify_case(known, questioned, model, background, call)
        (row,) = results.to_pylist()
        click.echo(json.dumps(row)) if as_json else display.verdict(row)
    else:
        raise click.UsageError("Give PROBLEMS, or both --known and --questioned.")
    display.closing(run)


@cli.command()
@click.argument("texts")
@click.option("--authors", metavar="AUTHORS|INDEX", help="The candidates.")
@options.model
@options.method("fusion, lng or delta.  [fusion]")
@options.background
@options.output("OUT")
@options.top
@options.fdr
@options.shortlist
@options.exhaustive
@options.lng
@options.delta
@options.reading
@options.running
@options.broadcast
def screen(
    texts: str, authors: str | None, model: str | None, background: str | None, **flags: Any
) -> None:
    """Rank the listed authors for each of many texts."""
    with _call(flags) as call:
        run, results = run_screen(texts, authors, model, background, call)
    display.hits(results)
    display.closing(run)


@cli.command()
@click.argument("accounts", metavar="AUTHORS|INDEX")
@options.model
@options.method("fusion, lng or delta.  [fusion]")
@options.background
@options.output("OUT")
@options.top
@options.fdr
@options.reading
@options.running
@options.broadcast
def link(accounts: str, model: str | None, background: str | None, **flags: Any) -> None:
    """Find accounts that one person writes, and group them."""
    with _call(flags) as call:
        run, results = run_link(accounts, model, background, call)
    display.verdicts(results)
    display.closing(run)


@cli.command()
@click.argument("authors", required=False)
@click.option("--remove", metavar="AUTHOR", multiple=True, help="Take this author out.")
@options.method("fusion, lng or delta.  [fusion]")
@options.output("INDEX")
@options.lng
@options.reading
@options.running
def index(authors: str | None, remove: tuple[str, ...], **flags: Any) -> None:
    """Count known texts once. Run it again to add more."""
    if not authors and not remove:
        raise click.UsageError("Give AUTHORS to add, or --remove AUTHOR.")
    with _call(flags) as call:
        run = run_index(authors, remove, call)
    display.closing(run)


@cli.command()
@click.argument("inputs", metavar="PROBLEMS|AUTHORS...", nargs=-1, required=True)
@options.method("fusion, lng or hytai.  [fusion]")
@options.background
@options.output("MODEL")
@options.folds
@options.lng
@options.hytai
@options.reading
@options.running
def train(inputs: tuple[str, ...], background: str | None, **flags: Any) -> None:
    """Learn a model, and cross-validate it."""
    with _call(flags) as call:
        run, model = run_train(inputs, background, call)
    for figures in model.validation:
        display.table(figures.columns, figures.rows, figures.title)
    display.closing(run)


@cli.command()
@click.argument("source", metavar="INPUT")
@options.output("CORPUS")
@options.reading
@options.running
def ingest(source: str, **flags: Any) -> None:
    """Read texts or problems once, into Parquet."""
    with _call(flags) as call:
        run = run_ingest(source, call)
    display.closing(run)


@cli.command()
@click.argument("subject", metavar="OUT|ANSWERS_FILE")
@click.option(
    "--truth",
    required=True,
    metavar="PATH",
    help="PAN's truth; for a screening, the texts' authors.",
)
@options.as_json
@options.reading
@options.running
def evaluate(subject: str, truth: str, as_json: bool, **flags: Any) -> None:
    """Score a run, or an answers file, against the truth."""
    with _call(flags) as call:
        figures = run_evaluate(subject, truth, call)
    click.echo(json.dumps(figures)) if as_json else display.figures(figures)


@cli.command()
@click.argument("folder", metavar="OUT")
@options.running
def report(folder: str, **flags: Any) -> None:
    """Write OUT/report.html. After `evaluate`, it has the plots too."""
    with _call(flags) as call:
        click.echo(run_report(folder, call))


@contextmanager
def _call(flags: dict[str, Any]) -> Iterator[Call]:
    output, overwrite = flags.pop("output", None), bool(flags.pop("overwrite", False))
    verbose, submitted = flags.pop("verbose"), bool(click.get_current_context().obj)
    config = read_config(path) if (path := flags.pop("config")) else None
    settings = make_settings(config, **flags | {"include": flags.get("include") or None})
    with display.ProgressBars() as progress:

        def start_spark() -> Cluster:
            return Session(settings.master, submitted, verbose, progress)

        yield Call(settings, output, overwrite, start_spark, submitted, progress)
