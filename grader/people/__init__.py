"""Who is who: student ids, rosters and deadlines."""
