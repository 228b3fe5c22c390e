// From arms' scores to the chances of pulling them.

INLINE void share_among_best(const double* scores, double best, double* chances) {
  const double floor = lowest_tied(best);
  int tied = 0;
  EACH(arm) tied += scores[arm] >= floor;
  const double share = 1.0 / tied;
  EACH(arm) chances[arm] = scores[arm] >= floor ? share : 0;
}

KERNEL split_ties(double* scores, i64 states) {
  const i64 state = thread_number();
  if (state >= states) return;
  scores += state * ARMS;
  double best = scores[0];
  EACH(arm) best = fmax(best, scores[arm]);
  share_among_best(scores, best, scores);
}

KERNEL look_up(STATES, IN(i64) kinds, IN(double) table, i64 entries, OUT(double) scores) {
  const i64 own = thread_number();
  if (own >= states * ARMS) return;
  scores[own] = table[kinds[own % ARMS] * entries + triangle(pulls[own], successes[own])];
}

// kl is convex in q, so Newton's steps from any upper bound fall straight to the root.
INLINE double kl_root(double p, double slack) {
  const double target = slack - p * log(p) - (1 - p) * log(1 - p);
  double q = fmin(p + sqrt(2 * slack * fmin(0.25, 1 - p)), 1 - exp(-target / (1 - p)));
  q = fmin(q, p + slack + sqrt(slack * (slack + 2 * p)));
  while (q < 1) {
    const double excess = -p * log(q) - (1 - p) * log(1 - q) - target;
    const double change = excess * q * (1 - q) / (q - p);
    q -= change;
    if (change < 1e-8 * fmin(q - p, 1 - q) || change < 2e-16) break;
  }
  return q;
}

KERNEL kl_bounds(IN(i64) pulls, IN(i64) successes, i64 size, double level, OUT(double) bounds) {
  const i64 own = thread_number();
  if (own >= size) return;
  const double p = (double)successes[own] / pulls[own], slack = level / pulls[own];
  bounds[own] = 0 < p && p < 1 && slack > 0 ? kl_root(p, slack) : p == 0 ? -expm1(-slack) : p;
}
