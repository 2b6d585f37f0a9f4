"""All that runs in the student's process, and nothing else."""
