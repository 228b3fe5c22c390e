// An arm as the chance of success by pulls and successes, and the payout by pull. See outcomes.py.

struct ArmTables {
  const double *trends, *cumulative, *rounding, *priors, *means, *posteriors;
  i64 horizon, entries;  // no entries where Beta's formula gives the posterior means
  bool on_chance, fixed_means;

  INLINE ArmTables(IN(double) packed) {
    const i64 arms = packed[0];
    horizon = packed[1];
    on_chance = packed[2];
    fixed_means = packed[3];
    entries = packed[4];
    trends = packed + 5;
    cumulative = trends + arms * horizon;
    rounding = cumulative + arms * (horizon + 1);
    priors = rounding + arms * (horizon + 1);
    means = priors + 2 * arms;
    posteriors = fixed_means ? means + arms : means;
  }

  INLINE double trend(int arm, int n) const { return trends[arm * horizon + n]; }
  INLINE double payout(int arm, int n) const { return on_chance ? 1 : trend(arm, n); }
  INLINE double scale(int arm, int n) const { return on_chance ? trend(arm, n) : 1; }
  INLINE double chance(int arm, int n, int s) const { return scale(arm, n) * mean(arm, n, s); }

  INLINE double evidence(int arm, int n) const {
    return on_chance ? cumulative[arm * (horizon + 1) + n] : n;
  }

  INLINE double mean(int arm, int n, int s) const {
    if (fixed_means) return means[arm];
    if (entries) return posteriors[arm * entries + triangle(n, s)];
    return (priors[2 * arm] + s) / (priors[2 * arm] + priors[2 * arm + 1] + n);
  }

  // The mean of `mean_of` over the arms with the best observed rate.
  template <class Mean>
  INLINE double greedy_mean(const int* pulls, const int* successes, Mean mean_of) const {
    double best = NO_ARM_YET;
    double sum = 0;
    int tied = 0;
    EACH(arm) {
      const double seen = evidence(arm, pulls[arm]);
      const double rate = seen > 0 ? successes[arm] / seen : NO_EVIDENCE;
      if (lowest_tied(rate) > best) {
        best = rate;
        sum = 0;
        tied = 0;
      }
      if (rate >= lowest_tied(best)) {
        sum += mean_of(arm);
        ++tied;
      }
    }
    return sum / tied;
  }
};

// The believed chances after n pulls, by successes, for loops that cannot afford to divide.
template <bool tabled>
struct Chances {
  double at_zero, factor;
  const double* row;

  INLINE void start(const ArmTables& tables, int arm, int n) {
    if (tabled) {
      row = tables.posteriors + arm * tables.entries + triangle(n, 0);
      factor = tables.scale(arm, n);
    } else {
      factor = 1 / (tables.priors[2 * arm] + tables.priors[2 * arm + 1] + n);
      at_zero = tables.priors[2 * arm] * factor;
    }
  }

  INLINE double operator()(int s) const { return tabled ? factor * row[s] : at_zero + s * factor; }
};

INLINE double expected(double chance, double payout, double won, double lost) {
  return chance * (payout + won - lost) + lost;
}

// The counts of many runs or states, each [arm, run].
#define RUN_COUNTS int* all_pulls, int* all_successes, i64 runs

// The counts of one of them.
struct Counts {
  int pulls[ARMS], successes[ARMS];

  INLINE Counts(const int* all_pulls, const int* all_successes, i64 runs, i64 run) {
    EACH(arm) {
      pulls[arm] = all_pulls[arm * runs + run];
      successes[arm] = all_successes[arm * runs + run];
    }
  }
};
