"""Measure models on rows that they have not seen.

trial + entrants -> timeline -> splits -> measuring -> tally -> quality
"""
