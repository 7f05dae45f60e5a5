"""`link`: find accounts that one person writes, and group them."""

import pyarrow as pa

from lngspark.pipelines import prepare
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages import linking, outputs
from lngspark.reading.records import rows_of


def link(location: str, call: Call) -> tuple[Run, pa.Table]:
    with running("link", call, [location]) as run:
        screener = prepare.screener(run, location, None)
        authors = prepare.listed_authors(run, location, screener, keep_shared=False)
        with run.stage("scoring"):
            tables = linking.link(authors, screener, run.settings)
        schemas = {"results": linking.RESULTS, "votes": linking.VOTES}
        outputs.write_results(run, run.engine.spread([tables]), schemas, "Writing")
        groups = len(tables["results"]["cluster"].drop_null().unique())
        run.record |= {
            "method": screener.method,
            "counts": {"authors": len(authors.names), "clusters": groups},
        }
        run.notes += [linking.UNCALIBRATED] if tables["results"]["q_value"].null_count else []
        rows = rows_of(tables["results"], "q_value", "decision")
        if withheld := sum(
            q is not None and q <= run.settings.fdr and d != "same" for q, d in rows
        ):
            run.notes.append(
                f"Pairs that stand out but are undecided: {withheld:,}. They may only share a "
                "topic, or one account has too little text."
            )
        results = outputs.summarise(run, ["q_value", "author_a", "author_b"])
    return run, results
