"""HyTAI: a classifier fitted for each problem, on a sub-corpus chosen by Delta."""
