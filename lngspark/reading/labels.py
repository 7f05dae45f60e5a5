"""The true author of each questioned text."""

from collections.abc import Callable
from dataclasses import replace

from lngspark.errors import InputError
from lngspark.execution.engine import Engine
from lngspark.reading.collection import UNKNOWN_AUTHOR, parse_true_authors
from lngspark.reading.documents import read_documents
from lngspark.reading.files import is_table, read_rows, reason_for
from lngspark.reading.rows import Columns
from lngspark.reading.sources import Tree
from lngspark.reading.tables import cell_name
from lngspark.settings import Settings
from lngspark.text.normal import normalise


def read_true_authors(
    tree: Tree, settings: Settings, engine: Callable[[], Engine]
) -> dict[str, str]:
    """From a table of ids and authors, a folder per author, or PAN's `ground-truth.json`.

    A text that is there with no author gets UNKNOWN_AUTHOR: it is by nobody on the list.
    """
    path = tree.root
    if tree.is_file and path.lower().endswith(".json"):
        return parse_true_authors(tree.read_text(tree.files[0]), path)
    if not (tree.is_file and is_table(path)):
        documents = read_documents(tree, "either", settings, engine())
        parts = documents.map(lambda table: table.select(["doc_id", "author"])).collect("Reading")
        rows = (row for table in parts for row in table.to_pylist())
        return {row["doc_id"]: row["author"] or UNKNOWN_AUTHOR for row in rows}
    columns = Columns((settings.author_column, settings.id_column), "--author-column")
    truth: dict[str, str] = {}
    file = replace(tree.files[0], data=tree.read_bytes(tree.files[0]))
    try:
        table = list(read_rows(file, columns, settings.encoding))
    except Exception as error:
        raise InputError(f"Can't read {path}: {reason_for(error)}.") from None
    for row in table:
        if row.reason:
            raise InputError(f"{path}, row {row.number}: {row.reason}.")
        doc_id = cell_name(row.cells.get(settings.id_column)) or str(row.number)
        author = normalise(cell_name(row.cells[settings.author_column]) or UNKNOWN_AUTHOR)
        if truth.setdefault(doc_id, author) != author:
            raise InputError(f"{path}, row {row.number}: {doc_id} has two authors.")
    return truth
