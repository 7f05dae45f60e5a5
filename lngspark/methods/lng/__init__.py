"""Layton, Watters and Dazeley's ensemble of local n-gram models."""
