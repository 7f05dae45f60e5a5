"""`spark-submit jobs/evaluate.py` takes the same arguments as `lngspark evaluate`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("evaluate")
