"""Seeded histories with something to learn, and the model worked out the dense, slow way."""

import random

import numpy as np

TASTES = 4
EXACT = {"candidates": "all", "k": "all", "sharpness": 1, "relative_penalty": 0}


def history(users, items, each, seed=0):
    """(user, item, stars, time) in order of time. A user mostly keeps to one run of the items."""
    draw, pairs = random.Random(seed), []
    for user in range(users):
        own = range(user % TASTES, items, TASTES)
        taken = {draw.choice(own if draw.random() < 0.8 else range(items)) for _ in range(each)}
        pairs += [(user, item) for item in sorted(taken)]
    draw.shuffle(pairs)
    return [(*pair, draw.choice([1, 3, 4, 4, 5]), at) for at, pair in enumerate(pairs)]


def bare(rows):
    return [row[:2] for row in rows]


def dense(rows):
    matrix = np.zeros([max(row[side] for row in rows) + 1 for side in (0, 1)])
    for user, item, *_ in rows:
        matrix[user, item] = 1
    return matrix


def ease(matrix, penalty):
    """Steck (2019), equation 8. A row is the item that votes."""
    inverse = np.linalg.inv(matrix.T @ matrix + penalty * np.eye(matrix.shape[1]))
    return np.eye(len(inverse)) - inverse / np.diag(inverse)
