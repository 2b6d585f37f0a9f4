"""What `check` does for an answer that fails: find the line to look at, and offer a way forward.

Only a notebook imports this. Grading does not search.
"""
