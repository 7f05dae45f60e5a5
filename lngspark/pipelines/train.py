"""`train`: learn a model from problems with truth, or from texts with authors."""

from collections.abc import Sequence

import msgspec

from lngspark.errors import InputError
from lngspark.methods import verifier_type
from lngspark.methods.pairing import can_pair, make_problems
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import prepare
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages.sampling import sample_problems, sample_texts
from lngspark.reading.answers import parse_truth, truth_file
from lngspark.reading.problems import problem_layout
from lngspark.storage.model import save_model
from lngspark.text.problems import Problem, Text


def train(locations: Sequence[str], background: str | None, call: Call) -> tuple[Run, Verifier]:
    kind = verifier_type(call.settings.method)
    with running("train", call, [*locations, background]) as run:
        problems: list[Problem] = []
        texts: list[Text] = []
        for number, location in enumerate(locations, 1):
            name = "input" if len(locations) == 1 else f"input {number}"
            if problem_layout(run.tree(location)):
                problems += _labelled_problems(run, name, location)
            else:
                documents = prepare.documents(run, run.input(name, location), "authors")
                texts += sample_texts(documents, run.engine)
        problems += make_problems(texts) if not problems or can_pair(texts) else []
        if len({problem.same for problem in problems}) < 2:
            raise InputError("Training needs both same-author and different-author problems.")
        if background:
            texts += prepare.background_texts(run, run.input("background", background))
        with run.stage("training"):
            model = kind.train(problems, texts, run.settings, run.engine)
        run.notes += model.notes
        run.record |= save_model(model, run.folder)
        run.record["validation"] = msgspec.to_builtins(model.validation)
        run.record["counts"] = {"problems": len(problems)}
    return run, model


def _labelled_problems(run: Run, name: str, location: str) -> list[Problem]:
    tree = run.tree(location)
    source = truth_file(tree)
    if source is None:
        raise InputError(f"{location} has no truth.txt or truth.jsonl, which training needs.")
    truth = parse_truth(tree.read_text(source), source.location)
    problems = sample_problems(prepare.cases(run, run.input(name, location)), truth, run.engine)
    if not problems:
        raise InputError(f"{source.location} names none of the usable problems in {location}.")
    if len(problems) < (usable := run.inputs[name].used):
        run.notes.append(
            f"Trained on {len(problems):,} of the {usable:,} problems in {location}: "
            "the others have no truth, or are past the size of the training sample."
        )
    return problems
