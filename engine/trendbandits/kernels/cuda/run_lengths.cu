// A stage's optimal policy, from one mask a state to the spans of run_lengths.py.
// The masks lie as the values do. Those of the padding are 0, so every block starts a span.

// One thread's masks. They are held as words, or the compiler would load each byte by itself.
struct alignas(16) MaskGroup {
  u64 words[MASK_GROUP * MASK_BYTES / 8];
  INLINE Mask operator[](int i) const {
    return words[i * MASK_BYTES / 8] >> (i * MASK_BYTES % 8 * 8);
  }
};

// Bit i is set if a span starts at place i of this group.
INLINE u64 span_starts(IN(Mask) masks, i64 group) {
  const MaskGroup own = reinterpret_cast<const MaskGroup*>(masks)[group];
  Mask before = group ? masks[group * MASK_GROUP - 1] : 0;
  u64 starts = 0;
  UNROLLED(i, MASK_GROUP) {
    if (own[i] != before && own[i] != 0) starts |= 1ull << i;
    before = own[i];
  }
  return starts;
}

// The last of the blocks whose offset is not above `place`, or else the first.
INLINE i64 block_at(IN(i64) offsets, i64 blocks, i64 place) {
  i64 low = 0;
  i64 high = blocks;
  while (high - low > 1) {
    const i64 middle = (low + high) / 2;
    if (offsets[middle] <= place) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

KERNEL count_spans(IN(Mask) masks, i64 first_group, i64 groups, OUT(i64) counts) {
  const i64 own = thread_number();
  if (own < groups) counts[own] = __popcll(span_starts(masks, first_group + own));
}

// `totals` are the running sums of those counts. The last three are the fields of `RunLengths`.
KERNEL write_spans(IN(Mask) masks, i64 first_group, i64 groups, IN(i64) totals, IN(i64) offsets,
                   i64 blocks, OUT(i64) first, OUT(unsigned) starts, OUT(Mask) span_masks) {
  const i64 own = thread_number();
  if (own >= groups) return;
  if (own == 0) first[blocks] = totals[groups - 1];
  i64 span = own ? totals[own - 1] : 0;
  if (span == totals[own]) return;
  const i64 group = first_group + own;
  i64 block = block_at(offsets, blocks, group * MASK_GROUP);
  // Each turn takes the lowest bit that is left.
  for (u64 left = span_starts(masks, group); left; left &= left - 1) {
    const i64 at = group * MASK_GROUP + __ffsll(left) - 1;
    while (offsets[block + 1] <= at) ++block;
    if (at == offsets[block]) first[block] = span;
    starts[span] = (unsigned)(at - offsets[block]);
    span_masks[span] = masks[at];
    ++span;
  }
}
