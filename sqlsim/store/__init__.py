"""Everything that sqlsim writes to a database, and its record of it."""
