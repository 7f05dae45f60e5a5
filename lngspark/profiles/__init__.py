"""The numerical kernels: counting, cutting counts to profiles, comparing profiles."""
