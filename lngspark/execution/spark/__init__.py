"""The Spark adapter. This file imports nothing, so that `daemon` can choose its PySpark."""
