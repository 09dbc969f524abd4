"""Numba kernels: arrays in, arrays out, no policy. They allocate nothing and write into their arguments."""
