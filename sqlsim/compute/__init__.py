"""Work on many entities at once: builds and refreshes."""
