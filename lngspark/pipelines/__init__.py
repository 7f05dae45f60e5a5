"""The jobs, written once against an engine that is either this process or Spark."""
