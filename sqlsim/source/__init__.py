"""The ratings: where they are, what their ids are like, and how to query or copy them."""
