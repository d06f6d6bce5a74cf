"""The published algorithms (CAL, A², DHM), with their hypothesis classes, bounds, theory and experiments.

The jobs reach them through `bridge` alone.
"""
