"""Results as people read them and as other programs take them: tables, files and plots."""
