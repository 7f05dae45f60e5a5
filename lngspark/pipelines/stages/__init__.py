"""The stages that jobs share."""
