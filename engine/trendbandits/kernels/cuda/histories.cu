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

  INLINE void extend_hull(int n, int& last) const {
    for (int next = (int)at(last, CORNER_PULLS) + 1; next < n; ++next) {
      const double next_total = at(next, TOTAL);
      for (; last; --last) {
        const double pulls = at(last, CORNER_PULLS);
        const double total = at(last, CORNER_TOTAL);
        const double rise_before = (total - at(last - 1, CORNER_TOTAL)) * (next - pulls);
        if (rise_before > (next_total - total) * (pulls - at(last - 1, CORNER_PULLS))) break;
      }
      ++last;
      at(last, CORNER_PULLS) = next;
      at(last, CORNER_TOTAL) = next_total;
    }
  }

  // The bound of the window that starts after so many pulls, with this total.
  INLINE double bound_after(double pulls, double total, int n, double level) const {
    return (at(n, TOTAL) - total) / (n - pulls) + sqrt(level / (n - pulls));
  }

  INLINE double bound_from(int corner, int n, double level) const {
    return bound_after(at(corner, CORNER_PULLS), at(corner, CORNER_TOTAL), n, level);
  }

  INLINE double least_bound(int n, int& last, double level) const {
    if (n == 0) return infinity();
    extend_hull(n, last);
    if (last >= SHORT_HULL) return search_hull(last, n, level);
    double least = infinity();
    for (int corner = 0; corner <= last; ++corner)
      least = fmin(least, bound_from(corner, n, level));
    return least;
  }

  INLINE double search_hull(int last, int n, double level) const {
    int low = 0;
    for (int high = last; low < high;) {
      const int middle = (low + high) / 2;
      if (bound_from(middle + 1, n, level) < bound_from(middle, n, level)) low = middle + 1;
      else high = middle;
    }
    double least = fmin(bound_from(low, n, level), bound_from(last, n, level));
    for (int corner = last, leap = 1; corner;) {
      const double pulls = at(corner, CORNER_PULLS);
      const double total = at(corner, CORNER_TOTAL);
      const double slope =
          (total - at(corner - 1, CORNER_TOTAL)) / (pulls - at(corner - 1, CORNER_PULLS));
      const int landing = max(corner - leap, 0);
      const double start = at(landing, CORNER_PULLS);
      if (leap > 1 && bound_after(start, total - (pulls - start) * slope, n, level) < least) {
        leap /= 2;
        continue;
      }
      corner = landing;
      least = fmin(least, bound_from(corner, n, level));
      leap *= 2;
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

// `cursor` counts the arm's pulls before a sliding window, or is the last corner of its hull.
__device__ __noinline__ double score_by_history(RoundScore score, ArmHistory history, int n,
                                                int* cursor) {
  if (score.code == RAW) return history.least_bound(n, *cursor, score.level);
  if (score.code == RISING)
    return history.rising_bound(n, score.round, score.window_share(), score.level);
  const double first_round = score.round - score.window_rounds();
  while (*cursor < n && history.at(*cursor + 1, ROUND) < first_round) ++*cursor;
  return history.window_bound(n, *cursor, score.level);
}
