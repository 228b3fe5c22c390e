"""The 18 cases of the paper's Tables 1 to 3. Every arm starts from one sample."""

from trendbandits.gaussian.gain import Arms

_TWO = (0, 1)
_THREE = (0, 0, 1)
_FOUR = (0, 0, 0, 1)
_GRADED = (0, 0.2, 0.7, 1)

_MEANS_AND_SDS: dict[int, list[tuple[tuple[float, ...], tuple[float, ...]]]] = {
    1: [(_TWO, sds) for sds in [(2, 2), (1, 2), (3, 1), (2, 0.01), (0.01, 2), (0.01, 0.01)]],
    2: [
        (_THREE, (0.0001, 0.0001, 10)),
        (_THREE, (5, 5, 10)),
        (_THREE, (1, 10, 10)),
        (_FOUR, (0.0001, 4, 6, 10)),
        (_GRADED, (0.0001, 0.0001, 0.0001, 10)),
        (_GRADED, (0.0001, 4, 6, 10)),
    ],
    3: [
        (_THREE, (1, 1, 0.1)),
        (_THREE, (3, 1, 0.1)),
        (_THREE, (3, 3, 0.1)),
        (_THREE, (3, 0.1, 3)),
        (_GRADED, (6, 3, 0.1, 3)),
        (_GRADED, (6, 3, 0.1, 0.1)),
    ],
}

TABLES = {
    table: [Arms.checked(means, sds, [1] * len(means)) for means, sds in cases]
    for table, cases in _MEANS_AND_SDS.items()
}
ROUNDS = {1: 50, 2: 199, 3: 200}  # Table 2 takes the best arm from 1 sample to 200
