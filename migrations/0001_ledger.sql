-- Which of these files have been applied.
CREATE TABLE {{ "IF NOT EXISTS " if dialect.stages }}sqlsim_migrations (
    version INTEGER NOT NULL PRIMARY KEY,
    name {{ dialect.text_column() }} NOT NULL,
    applied_at {{ dialect.text_column() }} NOT NULL
){{ dialect.table_options }};
