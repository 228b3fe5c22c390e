// The built-in policies' scores. See scores.py.

INLINE double infinity() { return __longlong_as_double(0x7FF0000000000000ll); }

// A row of `policies` [policy, POLICY_COLUMNS], as it applies in one round.
struct RoundScore {
  const double* own;
  int code, round;
  double level, exploration;

  INLINE RoundScore(IN(double) policies, i64 policy, int round)
      : own(policies + POLICY_COLUMNS * policy), round(round) {
    code = own[POLICY_CODE];
    // A logarithm and a division are dear, so those that would be multiplied by 0 are left out.
    const double rounds_seen = code == WINDOW ? fmin((double)round, window_rounds()) : round;
    level = own[POLICY_WIDTH] ? own[POLICY_WIDTH] * log(rounds_seen) : 0;
    const double decaying = own[POLICY_DECAY] ? own[POLICY_DECAY] * ARMS / round : 0;
    exploration = fmin(1.0, own[POLICY_EPSILON] + decaying);
  }

  // These are read when they are needed, which spares registers.
  INLINE int source() const { return own[POLICY_SOURCE]; }
  INLINE int weight() const { return own[POLICY_WEIGHT]; }
  INLINE double trial_pulls() const { return own[POLICY_TRIAL_PULLS]; }
  INLINE double window_rounds() const { return own[POLICY_WINDOW_ROUNDS]; }
  INLINE double window_share() const { return own[POLICY_WINDOW_SHARE]; }

  INLINE bool by_draws() const { return code == DRAW; }
  INLINE bool by_history() const { return code == WINDOW || code == RAW || code == RISING; }
};

// The largest q with kl(p, q) <= slack. It is not inlined, as there would be a copy for each arm.
__device__ __noinline__ double kl_bound(double p, double slack) {
  if (p == 0) return -expm1(-slack);
  if (p >= 1 || slack <= 0) return fmin(p, 1.0);
  // kl is convex in q, so Newton's steps from any upper bound fall straight to the root.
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

INLINE double weighted(const RoundScore& score, const ArmTables& tables, int arm, int n,
                       double bound) {
  if (score.weight() == UNWEIGHTED) return bound;
  double weight = tables.trend(arm, n);
  if (score.weight() == PAYOUT_AHEAD) {
    const i64 now = arm * (tables.horizon + 1) + n;
    const i64 end = now + tables.horizon - score.round + 1;
    weight = tables.cumulative[end] - tables.cumulative[now];
    weight += tables.rounding[end] - tables.rounding[now];
  }
  return weight > 0 ? bound * weight : 0;
}

INLINE double by_counts(const RoundScore& score, const ArmTables& tables, int arm, int n, int s) {
  const int code = score.code;
  if (code == EQUAL) return 0;
  if (code == IN_TURN) return arm == (score.round - 1) % ARMS ? 1 : 0;
  if (code == COMMIT && n != score.trial_pulls()) return 2 + fmax(score.trial_pulls() - n, 0.0);
  if (n == 0) return infinity();
  if (code == RATE || code == COMMIT) return (double)s / n;

  const double seen = score.weight() == UNWEIGHTED ? n : tables.evidence(arm, n);
  const double rate = s / seen;
  const double slack = score.level / seen;
  double bound = 0;
  if (seen == 0) {
    bound = infinity();
  } else if (code == UCB) {
    bound = rate + sqrt(slack);
  } else if (code == KL) {
    bound = kl_bound(rate, slack);
  }
  return weighted(score, tables, arm, n, bound);
}

// `scores` is [policy, arm, entries]. Policies that choose in another way are passed over.
KERNEL score_tables(IN(double) policies, i64 policy_count, IN(double) assumed, i64 round,
                    OUT(double) scores, i64 entries) {
  const i64 own = thread_number();
  const i64 row = own / (round * round);
  const int n = own / round % round;
  const int s = own % round;
  if (row >= policy_count * ARMS || s > n) return;
  const RoundScore score(policies, row / ARMS, round);
  if (score.source() != FROM_SCORE) return;
  scores[row * entries + triangle(n, s)] = by_counts(score, ArmTables(assumed), row % ARMS, n, s);
}
