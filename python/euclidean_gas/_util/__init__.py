"""Argument checks, progress, extras and the process pool. Nothing here knows of the gas."""
