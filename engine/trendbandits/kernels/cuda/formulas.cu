// The built-in policies' scores. See formulas.py.

INLINE double infinity() { return __longlong_as_double(0x7FF0000000000000ll); }

// kl is convex in q, so Newton's steps from any upper bound fall straight to the root.
INLINE double kl_bound(double p, double slack) {
  if (!(0 < p && p < 1 && slack > 0)) return p == 0 ? -expm1(-slack) : fmin(p, 1.0);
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

// A row of `formulas` [policy, 6], in one round.
struct Formula {
  int code, weight, round;
  double level, length, exploration;

  INLINE Formula(IN(double) formulas, i64 policy, int round) : round(round) {
    const double* own = formulas + 6 * policy;
    code = own[0], weight = own[1], length = own[3];
    level = own[2] ? own[2] * log(code == WINDOW ? fmin((double)round, length) : round) : 0;
    exploration = fmin(1.0, own[5] ? own[4] + own[5] * ARMS / round : own[4]);
  }
};

// Not inlined, since there would be a copy for each arm.
__device__ __noinline__ double kl_score(double p, double slack) { return kl_bound(p, slack); }

// For the codes up to TURN.
INLINE double score(const Formula& formula, const ArmTables& tables, int arm, int n, int s) {
  const int code = formula.code;
  if (code == LEVEL || code == TURN) return code == TURN && arm == (formula.round - 1) % ARMS;
  if (code == COMMIT && n != formula.length) return 2 + fmax(formula.length - n, 0.0);
  if (n == 0) return infinity();
  if (code == RATE || code == COMMIT) return (double)s / n;
  const double seen = formula.weight == UNWEIGHTED ? n : tables.evidence(arm, n);
  const double rate = s / seen, slack = formula.level / seen;
  const double bound = !seen ? infinity() : code == UCB ? rate + sqrt(slack) : kl_score(rate, slack);
  if (formula.weight == UNWEIGHTED) return bound;
  double weight = tables.trend(arm, n);
  if (formula.weight == PAYOUT_AHEAD) {
    const i64 now = arm * (tables.horizon + 1) + n, end = now + tables.horizon - formula.round + 1;
    weight = tables.cumulative[end] - tables.cumulative[now];
    weight += tables.rounding[end] - tables.rounding[now];
  }
  return weight > 0 ? bound * weight : 0;
}

// `scores` is [policy, arm, entries]. Policies that score in another way are passed over.
KERNEL score_tables(IN(double) formulas, i64 policies, IN(double) assumed, i64 round,
                    OUT(double) scores, i64 entries) {
  const i64 own = thread_number(), row = own / (round * round);
  const int n = own / round % round, s = own % round;
  if (row >= policies * ARMS || s > n) return;
  const Formula formula(formulas, row / ARMS, round);
  if (formula.code > TURN) return;
  scores[row * entries + triangle(n, s)] = score(formula, ArmTables(assumed), row % ARMS, n, s);
}
