"""The facade: what `import sqlsim` offers."""
