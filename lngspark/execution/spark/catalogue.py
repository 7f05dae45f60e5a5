"""A table of Spark's catalogue as an input, in whatever format the catalogue can read."""

from collections.abc import Iterator

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from lngspark.errors import InputError
from lngspark.execution.engine import PARTITION_BYTES, Engine
from lngspark.execution.spark.frames import Rows, find_columns, row_batches
from lngspark.execution.spark.inputs import cells_and_digest
from lngspark.reading.places import CATALOGUE
from lngspark.reading.rows import Columns, Row
from lngspark.reading.source import Source
from lngspark.reading.sources import TableRows, Tree


class CatalogueTable(Tree):
    def __init__(self, location: str, session: SparkSession) -> None:
        super().__init__(location, [], is_file=True)
        try:
            self._frame = session.table(location.removeprefix(CATALOGUE))
        except AnalysisException as error:
            raise InputError(f"Spark can't read {location}: {error.getMessage()}") from None

    def beside(self, name: str) -> Source | None:
        return None

    @property
    def size(self) -> int:
        """Spark cuts a small table into one partition a core, and a large one by size."""
        return self._frame.rdd.getNumPartitions() * PARTITION_BYTES

    def tables(
        self, columns: Columns, encoding: str | None, engine: Engine
    ) -> tuple[list[TableRows], list[Source]]:
        """Its rows have no numbers. As in a DataFrame, one with no id is named by its text."""
        found = find_columns(self._frame, columns, self.root)
        names, source = list(found), Source("", self.root, 0)

        def rows(batch: Rows) -> Iterator[Row]:
            for *cells, digest in batch:
                yield Row(0, dict(zip(names, cells, strict=True)), name=digest)

        batches = row_batches(cells_and_digest(self._frame, list(found.values())), engine)
        return [batches.map(lambda batch: (source, list(rows(batch))))], []
