"""`spark-submit jobs/screen.py` takes the same arguments as `lngspark screen`."""

from lngspark.cli import submit

if __name__ == "__main__":
    submit("screen")
