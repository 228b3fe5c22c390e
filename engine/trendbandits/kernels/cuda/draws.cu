// The very random numbers of draws.py.

INLINE u64 mix(u64 key, u64 count) {
  u64 z = key + count * GOLDEN;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  return z ^ (z >> 31);
}

INLINE double fraction(u64 word) { return (double)(word >> 11) / (1ull << 53); }

INLINE double uniform(u64 key, u64 stream, u64 count) {
  return fraction(mix(key, (count << 8) + stream + 1));
}

// One layer of a ziggurat, in the table [law, row, layer].
struct Layer {
  const double* column;

  INLINE Layer(const double* ziggurats, int law, int number)
      : column(ziggurats + law * 3 * LAYERS + number) {}
  INLINE double width() const { return column[WIDTH * LAYERS]; }
  INLINE double safe_width() const { return column[SAFE_WIDTH * LAYERS]; }
  INLINE double bottom() const { return column[HEIGHT * LAYERS]; }
  INLINE double top() const { return column[HEIGHT * LAYERS - 1]; }
};

// PCG64 with the increment 1, seeded for one run and round.
struct Generator {
  u64 high, low;
  const double* ziggurats;

  INLINE Generator(u64 key, u64 round, const double* ziggurats) : ziggurats(ziggurats) {
    high = mix(key, (round << 8) + POSTERIOR_STREAM + 1);
    low = mix(high, 1);
  }

  INLINE u64 next_word() {
    high = high * MULTIPLIER_LOW + low * MULTIPLIER_HIGH + __umul64hi(low, MULTIPLIER_LOW);
    low = low * MULTIPLIER_LOW + 1;
    if (low == 0) ++high;
    const u64 folded = high ^ low;
    const u64 turn = high >> 58;
    return (folded >> turn) | (folded << ((64 - turn) & 63));
  }

  INLINE double next_uniform() { return fraction(next_word()); }

  INLINE double height(const Layer& layer) {
    return (layer.top() - layer.bottom()) * next_uniform() + layer.bottom();
  }

  INLINE double normal_tail() {
    for (;;) {
      const double x = -log1p(-next_uniform()) / NORMAL_TAIL;
      if (-2 * log1p(-next_uniform()) > x * x) return NORMAL_TAIL + x;
    }
  }

  INLINE double normal() {
    for (;;) {
      // The word holds the layer, a sign bit and 52 bits of size.
      const u64 word = next_word();
      const int number = word & 255;
      const u64 size = (word >> 9) & ((1ull << 52) - 1);
      const Layer layer(ziggurats, NORMAL, number);
      const double x = (double)size / (1ull << 52) * layer.width();
      const bool is_safe = x < layer.safe_width();
      if (!is_safe && number == 0) return normal_tail() * (size & 256 ? -1 : 1);
      if (is_safe || height(layer) < exp(-x * x / 2)) return word & 256 ? -x : x;
    }
  }

  INLINE double exponential() {
    for (;;) {
      const u64 word = next_word();
      const int number = (word >> 3) & 255;
      const Layer layer(ziggurats, EXPONENTIAL, number);
      const double x = fraction(word) * layer.width();
      if (x < layer.safe_width()) return x;
      if (number == 0) return EXPONENTIAL_TAIL - log1p(-next_uniform());
      if (height(layer) < exp(-x)) return x;
    }
  }

  INLINE double gamma_below_one(double shape) {
    for (;;) {
      const double u = next_uniform();
      const double bar = exponential();
      const double excess = u <= 1 - shape ? 0 : -log((1 - u) / shape);
      const double x = pow(u <= 1 - shape ? u : 1 - shape + shape * excess, 1 / shape);
      if (x <= bar + excess) return x;
    }
  }

  __device__ __noinline__ double gamma(double shape) {
    if (shape == 1) return exponential();
    if (shape < 1) return gamma_below_one(shape);
    const double centre = shape - 1.0 / 3;
    const double deviation = 1 / sqrt(9 * centre);
    for (;;) {
      const double x = normal();
      const double root = 1 + deviation * x;
      if (root <= 0) continue;
      const double v = root * root * root;
      const double u = next_uniform();
      if (u < 1 - 0.0331 * (x * x) * (x * x)) return centre * v;
      if (log(u) < x * x / 2 + centre * (1 - v + log(v))) return centre * v;
    }
  }

  __device__ __noinline__ double beta(double a, double b) {
    if (a > 1 || b > 1) {
      const double x = gamma(a);
      return x / (x + gamma(b));
    }
    for (;;) {
      const double x = log(next_uniform()) / a;
      const double y = log(next_uniform()) / b;
      const double odds = exp(-fabs(x - y));
      if (exp(x) + exp(y) <= 1) return (x > y ? 1 : odds) / (1 + odds);
    }
  }
};
