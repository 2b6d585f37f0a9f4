"""From an LMS's download to the attempt and the notebook that count."""
