// A stage's optimal policy, from one mask a state to the runs of run_lengths.py.
// The masks lie as the values do. Those of the padding are 0, so every block starts a run.

// Held as words, or the compiler would load each byte by itself.
struct alignas(16) Piece {
  u64 words[PIECE * MASK_BYTES / 8];
  INLINE Mask operator[](int i) const {
    return words[i * MASK_BYTES / 8] >> (i * MASK_BYTES % 8 * 8);
  }
};

// Bit i is set if a run starts at place i of this piece.
INLINE u64 run_starts(IN(Mask) masks, i64 piece) {
  const Piece own = reinterpret_cast<const Piece*>(masks)[piece];
  Mask before = piece ? masks[piece * PIECE - 1] : 0;
  u64 starts = 0;
#pragma unroll
  for (int i = 0; i < PIECE; ++i) {
    starts |= (u64)(own[i] != before && own[i] != 0) << i;
    before = own[i];
  }
  return starts;
}

// The last of sorted[low], ..., sorted[high - 1] that is not above `place`, or else `low`.
template <class Place>
INLINE i64 last_up_to(IN(Place) sorted, i64 low, i64 high, i64 place) {
  while (high - low > 1) {
    const i64 middle = (low + high) / 2;
    (sorted[middle] <= place ? low : high) = middle;
  }
  return low;
}

KERNEL count_runs(IN(Mask) masks, i64 first_piece, i64 pieces, OUT(i64) counts) {
  const i64 own = thread_number();
  if (own < pieces) counts[own] = __popcll(run_starts(masks, first_piece + own));
}

// `totals` are the running sums of those counts.
KERNEL write_runs(IN(Mask) masks, i64 first_piece, i64 pieces, IN(i64) totals, IN(i64) offsets,
                  i64 blocks, OUT(i64) first, OUT(unsigned) starts, OUT(Mask) run_masks) {
  const i64 own = thread_number(), piece = first_piece + own;
  if (own >= pieces) return;
  if (own == 0) first[blocks] = totals[pieces - 1];
  i64 run = own ? totals[own - 1] : 0;
  if (run == totals[own]) return;
  i64 block = last_up_to(offsets, 0, blocks, piece * PIECE);
  for (u64 left = run_starts(masks, piece); left; left &= left - 1, ++run) {
    const i64 at = piece * PIECE + __ffsll(left) - 1;
    while (offsets[block + 1] <= at) ++block;
    if (at == offsets[block]) first[block] = run;
    starts[run] = (unsigned)(at - offsets[block]);
    run_masks[run] = masks[at];
  }
}
