"""Files for other systems: LMS sheets, feedback zips and a Gradescope autograder."""
