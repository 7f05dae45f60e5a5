"""From scores to evidence: calibration, decisions and metrics."""
