"""`spark-submit jobs/verify.py` takes the same arguments as `lngspark verify`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("verify")
