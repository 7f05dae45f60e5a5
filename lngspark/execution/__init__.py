"""Where work runs: the engine interface, the engine in this process, and the Spark adapter."""
