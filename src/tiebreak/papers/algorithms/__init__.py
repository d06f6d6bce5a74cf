"""Passive learning, CAL, A² and DHM. Each is a generator that yields the rows it needs labelled."""
