"""`spark-submit jobs/index.py` takes the same arguments as `lngspark index`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("index")
