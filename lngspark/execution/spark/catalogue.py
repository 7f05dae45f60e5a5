"""A table of Spark's catalogue as an input, in whatever format the catalogue can read."""

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from lngspark.errors import InputError
from lngspark.execution.engine import PARTITION_BYTES, Engine
from lngspark.execution.spark.frames import find_columns
from lngspark.execution.spark.inputs import table_rows
from lngspark.reading.places import CATALOGUE
from lngspark.reading.rows import Columns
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
        rows = table_rows(self._frame, find_columns(self._frame, columns, self.root), engine)
        source = Source("", self.root, 0)
        return [rows.map(lambda batch: (source, batch))], []
