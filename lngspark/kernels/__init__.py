"""Numba kernels: counting, pooling, cutting and comparing sparse rows. None knows of authors."""
