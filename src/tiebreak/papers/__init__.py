"""The published algorithms (CAL, A², DHM), on a stream or on a pool.

The claims reach them through `bridge` alone.
"""
