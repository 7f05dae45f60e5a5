"""`spark-submit jobs/link.py` takes the same arguments as `lngspark link`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("link")
