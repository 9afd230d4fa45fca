"""The recommender's model: weights between items that are learned jointly, and a trend.

    settings            what can be set, and the numbers that serving needs
    history             who liked what, how much and how lately, as arrays
    weights, trend      the two things that are learned
    choosing            the settings that were not given, from a slice of the history
    links, order        links as arrays, and those from what users take one after another
    signals             the links that kinds of event, order and attributes add
    mix, mixing         how much each signal counts, and how that is chosen
    learner             those steps, from numbered pairs to links and a table of items
    sums, native_sums   the inner loops, in NumPy and as machine code

It works on arrays and knows no database, so it runs unchanged in Spark's executors.
"""
