"""Restore, run and judge one submission, then a week, and say where each student stands. Start at pipeline.py."""
