"""The default method: several views of style, weighed by what tells authors apart."""
