-- What sqlsim has made, and all that a refresh needs to know of it.
CREATE TABLE sqlsim_objects (
    name {{ dialect.text }} NOT NULL PRIMARY KEY,
    kind {{ dialect.text }} NOT NULL,
    details {{ dialect.text }} NOT NULL,  -- JSON
    fingerprints {{ dialect.blob }}  -- unused from format 5
);
