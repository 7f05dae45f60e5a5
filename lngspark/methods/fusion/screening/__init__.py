"""Fusion among many candidates: voters that are cheap enough for billions of pairs."""
