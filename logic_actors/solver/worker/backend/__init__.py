"""Z3 itself: terms in, models out, and one satisfiability check under a deadline."""
