-- What sqlsim has made, and all that a refresh needs to know of it.
CREATE TABLE {{ "IF NOT EXISTS " if dialect.stages }}sqlsim_objects (
    name {{ dialect.text_column() }} NOT NULL PRIMARY KEY,
    kind {{ dialect.text_column() }} NOT NULL,
    details {{ dialect.text_column(long=true) }} NOT NULL,  -- JSON
    fingerprints {{ dialect.blob }}  -- unused from format 5
){{ dialect.table_options }};
