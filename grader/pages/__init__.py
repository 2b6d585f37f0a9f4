"""The pages that grading ends with: feedback for each student, and a report on the class."""
