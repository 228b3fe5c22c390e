// The scores of the policies that see only the rewards. See histories.py.

// One arm's running sums, by its pulls, in the pages of its run's `rows`.
struct ArmHistory {
  double* rows;
  int* pages;
  int arm;

  INLINE double& at(int n, int column) const {
    const i64 row = ((i64)(arm + pages[n >> PAGE_BITS]) << PAGE_BITS) + n % PAGE;
    return rows[row * HISTORY_COLUMNS + column];
  }

  // Adds its n-th pull, which `pulls` already counts.
  INLINE void remember(int n, const int (&pulls)[ARMS], int round, double reward) const {
    if (n % PAGE == 0) {
      int taken = ARMS;
      EACH(other) taken += pulls[other] / PAGE;
      pages[n / PAGE] = taken - 1 - arm;
    }
    at(n, TOTAL) = at(n - 1, TOTAL) + reward;
    at(n, MOMENT) = at(n - 1, MOMENT) + n * reward;
    at(n, ROUND) = round;
  }

  INLINE double window_bound(int n, int before, double level) const {
    if (n == before) return infinity();
    return (at(n, TOTAL) - at(before, TOTAL)) / (n - before) + sqrt(level / (n - before));
  }

  INLINE double least_bound(int n, double level) const {
    double least = window_bound(n, 0, level);
    for (int size = 1; size < n;) {
      least = fmin(least, window_bound(n, n - size, level));
      const double total = at(n, TOTAL) - at(n - size, TOTAL);
      const double root = (sqrt(level) + sqrt(level + 4 * least * total)) / (2 * least);
      size = root * root < n ? max(size + 1, (int)(root * root)) : n;
    }
    return least;
  }

  INLINE double rising_bound(int n, int round, double share, double level) const {
    const int size = share * n;
    if (size == 0) return infinity();
    const int middle = n - size;
    const int start = n - 2 * size;
    const double each = 1.0 / size;
    const double late = at(n, TOTAL) - at(middle, TOTAL);
    const double early = at(middle, TOTAL) - at(start, TOTAL);
    const double moments = at(n, MOMENT) - 2 * at(middle, MOMENT) + at(start, MOMENT);
    const double rise = (round * (late - early) - moments + size * early) * each;
    return (late + rise + (round - n + size - 1) * sqrt(level * each)) * each;
  }
};

// `forgotten` counts the arm's pulls before a sliding window.
__device__ __noinline__ double score_by_history(RoundScore score, ArmHistory history, int n,
                                                int* forgotten) {
  if (score.code == RAW) return history.least_bound(n, score.level);
  if (score.code == RISING)
    return history.rising_bound(n, score.round, score.window_share(), score.level);
  const double first_round = score.round - score.window_rounds();
  while (*forgotten < n && history.at(*forgotten + 1, ROUND) < first_round) ++*forgotten;
  return history.window_bound(n, *forgotten, score.level);
}
