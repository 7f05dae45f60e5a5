"""`spark-submit jobs/ingest.py` takes the same arguments as `lngspark ingest`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("ingest")
