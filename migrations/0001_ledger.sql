-- Which of these files have been applied.
CREATE TABLE sqlsim_migrations (
    version INTEGER NOT NULL PRIMARY KEY,
    name {{ dialect.text }} NOT NULL,
    applied_at {{ dialect.text }} NOT NULL
);
