// The very random numbers of draws.py.

INLINE u64 mix(u64 key, u64 count) {
  u64 z = key + count * 0x9E3779B97F4A7C15ull;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ z >> 27) * 0x94D049BB133111EBull;
  return z ^ z >> 31;
}

INLINE double fraction(u64 word) { return (double)(word >> 11) / (1ull << 53); }

INLINE double uniform(u64 key, u64 stream, u64 count) {
  return fraction(mix(key, (count << 8) + stream + 1));
}

// PCG64, seeded for one run and round. `ziggurats` is [normal or exponential, row, layer].
struct Generator {
  u64 high, low;
  const double* ziggurats;

  INLINE Generator(u64 key, u64 round, const double* ziggurats) : ziggurats(ziggurats) {
    high = mix(key, (round << 8) + POSTERIOR_STREAM + 1), low = mix(high, 1);
  }

  INLINE u64 word() {
    high = high * MULTIPLIER_LOW + low * MULTIPLIER_HIGH + __umul64hi(low, MULTIPLIER_LOW);
    low = low * MULTIPLIER_LOW + 1, high += low == 0;
    const u64 folded = high ^ low, turn = high >> 58;
    return folded >> turn | folded << ((64 - turn) & 63);
  }

  INLINE double next_uniform() { return fraction(word()); }

  INLINE double height(const double* layer) {
    return (layer[511] - layer[512]) * next_uniform() + layer[512];
  }

  INLINE double normal() {
    for (;;) {
      const u64 bits = word(), size = bits >> 9 & ((1ull << 52) - 1);
      const double* layer = ziggurats + (bits & 255);
      double x = (double)size / (1ull << 52) * layer[0];
      if (x < layer[256] || (bits & 255 && height(layer) < exp(-x * x / 2)))
        return bits & 256 ? -x : x;
      while (!(bits & 255)) {
        x = -log1p(-next_uniform()) / NORMAL_TAIL;
        if (-2 * log1p(-next_uniform()) > x * x) return (NORMAL_TAIL + x) * (size & 256 ? -1 : 1);
      }
    }
  }

  INLINE double exponential() {
    for (;;) {
      const u64 bits = word(), number = bits >> 3 & 255;
      const double *layer = ziggurats + 768 + number, x = fraction(bits) * layer[0];
      if (x < layer[256] || (number && height(layer) < exp(-x))) return x;
      if (!number) return EXPONENTIAL_TAIL - log1p(-next_uniform());
    }
  }

  __device__ __noinline__ double gamma(double shape) {
    if (shape == 1) return exponential();
    while (shape < 1) {
      const double u = next_uniform(), bar = exponential();
      const double excess = u <= 1 - shape ? 0 : -log((1 - u) / shape);
      const double x = pow(u <= 1 - shape ? u : 1 - shape + shape * excess, 1 / shape);
      if (x <= bar + excess) return x;
    }
    const double centre = shape - 1.0 / 3, spread = 1 / sqrt(9 * centre);
    for (;;) {
      const double x = normal(), root = 1 + spread * x, v = root * root * root;
      if (root <= 0) continue;
      const double u = next_uniform();
      if (u < 1 - 0.0331 * (x * x) * (x * x) || log(u) < x * x / 2 + centre * (1 - v + log(v)))
        return centre * v;
    }
  }

  __device__ __noinline__ double beta(double a, double b) {
    while (a <= 1 && b <= 1) {
      const double x = log(next_uniform()) / a, y = log(next_uniform()) / b;
      const double odds = exp(-fabs(x - y));
      if (exp(x) + exp(y) <= 1) return (x > y ? 1 : odds) / (1 + odds);
    }
    const double x = gamma(a);
    return x / (x + gamma(b));
  }
};
