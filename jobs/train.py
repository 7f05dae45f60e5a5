"""`spark-submit jobs/train.py` takes the same arguments as `lngspark train`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("train")
