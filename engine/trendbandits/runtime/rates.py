"""The one table of fitted constants: the seconds that each unit of work takes, and rough shares.

A job counts its work, as in `rates.STAGE * horizon + rates.Q_VALUE * cells`. A *cell* is one arm
in one state or run. `benchmarks/estimates.py` checks the CPU's rates, and those of the card are
fitted to the measurements in docs/gpu.md.
"""

from trendbandits.runtime import threads
from trendbandits.runtime.work import Unit, Work


def _on_host(name: str, seconds: float) -> Work:
    return Work({Unit(name, seconds): 1.0})


def _on_card(name: str, seconds: float) -> Work:
    return Work({Unit(name, seconds, on_card=True): 1.0})


def memory_bound_threads() -> float:
    """How many threads' worth a job gets if memory holds it back. Sixteen threads gave 4.5."""
    return min(threads.count(), 1.5 * threads.count() ** 0.4)


# The solver on the CPU.
STAGE = _on_host("stage of the solver", 1e-4)
BLOCK_LINK = _on_host("pair of arms in a block's tables", 1.2e-8)
Q_VALUE = _on_host("cell solved", 0.8e-9)
Q_VALUE_OF_MANY = _on_host("cell solved, with too many arms to unroll", 1.2e-9)
Q_VALUE_KEPT = _on_host("cell solved, with the policy kept", 1.92e-9)
STATE_IN_PLACE = _on_host("state of two arms solved", 0.55e-9)
STATE_IN_PLACE_KEPT = _on_host("state of two arms solved, with the policy kept", 1e-9)
ROW_SORTED = _on_host("row of two arms' policy sorted into its stage", 2e-8)
POSTERIOR_TERM = _on_host("term of a posterior mean", 1e-8)
BELIEF_FROM_HISTORY = _on_host("arm's belief from its history, on the chance of success", 0.1)
STATE_SPACE = _on_host("count of the states in every stage", 0.05)

# The FH-Gittins table on the CPU.
BRACKET = _on_host("index bracketed", 1.62e-8)
BRACKET_PRICE = _on_host("price tried on an index", 0.27e-9)
SETTLING_STEP = _on_host("step in settling an index", 8e-10)
RETIREMENT_STATE = _on_host("state of one arm against a safe one", 1.5e-9)

# The exact walk and the tally of errors on the CPU.
WALKED_STAGE = _on_host("stage of a walk", 2e-4)
SCANNED_STATE = _on_host("state searched for mass", 0.45e-9)
MOVED_IN_A_ROW = _on_host("cell moved with its row", 3.5e-9)
MOVED_ALONE = _on_host("cell moved alone", 2e-8)
TALLIED_CELL = _on_host("cell tallied", 2e-9)
TALLIED_STRETCH = _on_host("arm in a stretch tallied", 1.2e-7)

# Simulation and games on the CPU.
SIMULATION = _on_host("simulation set up", 1e-3)
PLAYED_PULL = _on_host("pull in a kernel's run", 6e-9)
PLAYED_CELL = _on_host("cell in a kernel's run", 1.5e-9)
LOOP_OVER_RUNS = _on_host("loop over a piece's runs begun", 6e-8)
STEPPED_ROUND = _on_host("round of runs that Python steps through", 6e-5)
STEPPED_CELL = _on_host("cell in such a round", 1e-8)
GAME_ROUND = _on_host("round of one game", 5e-5)
ORACLE_CALL = _on_host("oracle set up", 2e-4)
PLANNED_ARM = _on_host("arm in one of the planner's plans", 6e-6)

# The bound.
FORESEEN_ARM = _on_host("arm in a draw of the bound", 8e-6)
FORESEEN_PULL = _on_host("pull foreseen", 1.4e-8)
FORESEEN_PAIR = _on_host("pair of numbers of pulls, of which few are combined", 4e-12)
ROUGH_ORACLE_ARM = _on_host("arm in the oracle on a grid", 5e-7)

# Batches, on the CPU.
BATCH_STEP = _on_host("state stepped back over one pull of a batch", 3e-10)
SPLIT_COMPARED = _on_host("split compared in a state", 1e-9)
BATCH_BRANCH = _on_host("arm in a branch of a block's splits", 1.5e-6)
BATCH_ROUND = _on_host("round of runs in batches", 1e-4)
BATCH_CELL = _on_host("cell drawn and measured in such a round", 1e-7)
BATCH_SCORE = _on_host("cell in one part of a batch, besides its score", 1e-8)
BEST_SPLIT_LOOK_UP = _on_host("best split looked up", 2e-6)
SPLIT_OF_A_BATCH = _on_host("advice on one batch, with its trends tabulated", 0.1)
SHARE_OF_A_BATCH_WALK = 0.3  # of the solver's work, since the optimum reaches few states

# Policies' choices. A change to these rates, or to the shares of states below, moves the sizes at
# which the method "auto" goes from exact to simulated, and so changes users' results.
BEST_ARMS_LOOK_UP = _on_host("cell looked up in the optimal policy", 2e-8)
BEST_ARMS_LOOK_UP_IN_ORDER = _on_host("the same, in the order of storage", 7e-9)
INDEX_LOOK_UP = _on_host("index looked up", 5e-9)
PLAIN_SCORE = _on_host("score by a closed formula", 1.5e-8)
SCORE_AHEAD = _on_host("score times the payouts ahead", 4e-8)
KL_SCORE = _on_host("score by a KL bound", 1.3e-7)
WINDOW = _on_host("window of rewards", 1.2e-8)
POSTERIOR_DRAW = _on_host("draw from a posterior", 4e-8)
POSTERIOR_DRAW_FOR_A_PLAN = _on_host("the same, outside a kernel's run", 6e-8)
CHANCE_OF_HIGHEST_DRAW = _on_host("arm's chance of the highest draw", 7e-8)
LEARNER_SCORE = _on_host("score by a user's learner", 4e-8)
ALLOCATION_STEP = _on_host("step in the oracle's allocation", 5e-10)
STOPPING_RULE = _on_host("stopping rule set up", 2e-7)
STOPPING_ROUND = _on_host("round of a stopping rule", 1.2e-8)
STOPPING_STATE = _on_host("state of a stopping rule", 6e-10)

# The share of two arms' states that a policy reaches. More arms raise it to a power.
REACH_IN_TURNS = 0.01
REACH_COMMITTING = 0.02
REACH_PLANNING = 0.14
REACH_BAYESIAN = 0.2
REACH_BOUNDS = 0.3
REACH_GREEDY = 0.45
REACH_SAMPLING = 0.7
REACH_RANDOM = 0.8

# The μ_g lab.
LAB_ROUND = _on_host("round of the lab's runs", 5e-5)
LAB_SAMPLE = _on_host("sample in a run", 4.8e-8)
LAB_SAMPLE_IN_DETAIL = _on_host("the same, with its variance and halves", 2e-7)
LAB_CELL = _on_host("sample mean compared", 1.2e-8)
LAB_INTEGRAL = _on_host("arm's chance of being highest in a run", 5e-6)
LAB_EXACT_CELL = _on_host("arm in a round of an exact curve", 1e-5)
LAB_OPTIK_CELL = _on_host("the same, where optiK weighs each arm", 4e-5)
LAB_DUEL_ARM = _on_host("arm in the densities of a duel", 4e-3)

# Reading and fitting a user's data.
READ_BYTE = _on_host("byte of a file read", 1e-7)
FITTED_ROW = _on_host("row of a log tallied for a fit", 1e-7)
ARM_IN_A_SHARED_FIT = _on_host("arm in the fit of one trend to a log", 0.15)
ARM_FITTED_ALONE = _on_host("arm with its own trend fitted to a log", 0.4)
FITTED_PAYOUT = _on_host("measured payout in a fit", 2e-5)

# The probes of a machine's speed. A card's are an H100's measured copy rate, and a fifth of its
# rated float64 arithmetic.
NORMAL_DRAW = _on_host("normal draw by NumPy", 1e-8)
CARD_COPIED_NUMBER = _on_card("number read and written", 16 / 3.022e12)
CARD_MULTIPLY_ADD = _on_card("multiplication and addition", 1 / 3.4e12)

# An H100 and its host. A round costs the host some launches, whatever its size.
CARD_OPENING = _on_host("CuPy imported, CUDA started and the kernels loaded", 2.3)
CARD_MODULE = _on_host("kernels compiled for one more number of arms", 3.0)
CARD_UNROLLED_PAIR = _on_host("pair of arms in their unrolled loops", 0.14)
CARD_SELF_CHECK = _on_host("kernels compared with the CPU's", 0.3)
CARD_STAGE = _on_host("stage queued", 1.2e-4)
CARD_STAGE_COPIED_OUT = _on_host("stage queued, and its policy copied out", 3e-4)
CARD_CELL_COPIED_OUT = _on_host("cell of the policy copied out", 3.3e-11)
CARD_Q_VALUE = _on_card("cell solved", 4e-12)
CARD_LAUNCH = _on_host("launch", 3e-5)
CARD_BRACKET_PRICE = _on_card("price tried on an index", 7e-12)
CARD_ROUND = _on_host("round of launches", 1e-4)
CARD_MOVED_CELL = _on_card("cell moved", 3e-12)
CARD_TALLIED_CELL = _on_card("cell tallied", 1.2e-11)
CARD_SIMULATION = _on_host("simulation on a card set up", 2e-3)
CARD_CELL_SENT = _on_host("cell of a run sent up", 3e-8)
CARD_SCORE_IN_TURN = _on_card("plain score, at the pace of one thread", 1.5e-7)
CARD_SCORE = _on_card("plain score, among many threads", 1e-11)

# How often work is repeated, and what share of it is done.
INDEX_PASSES = 3  # over a stopping rule, for one exact index
LOOKAHEAD_PASSES = 3  # the same, from the bound that a short look gives
APPRAISAL_PASSES = 6  # for an arm's optimistic mean and its planning index
GUARDED_PASSES = 1.5  # with the guard's sure values, against the planning index alone
SPREAD_WALKS = 2.5  # for the exact spread, in plain walks
SURVEY_SOLVES = 1.5  # since the stages between checkpoints are solved twice
SHARE_IN_FULL_ROWS = 0.4  # of the states; those beyond it fill up rows, and move at no cost
SHARE_CHOSEN_IN_A_WALK = 0.7  # of the states reached; the others have negligible mass
SHARE_CHOSEN_BY_ROWS = 0.1  # of a tally's states, since a stretch needs one choice
STRETCHES_A_STATE = 0.4  # in a tally without rows, at the cost of a whole stretch
SHARE_OF_A_SURVEY_FOR_A_BLOCK = 0.4  # it needs the masses and the values, but no tally
SHARE_OF_NEW_KL_BOUNDS = 0.25  # the other runs find theirs in the memo
HOST_SCORES_FOR_A_CARD = 2  # a user's function is asked twice, to see that it draws nothing
CARD_SETTLING_LAUNCHES = 30  # their worth, for the copies and waits of one table of exact indices

# Memory. All other sizes are counted from the arrays' shapes.
ROW_LENGTH_BY_MEAN_COUNT = 1.1  # since a row runs along the arm with the most pulls
SPANS_A_ROW = 2  # of the optimal policy
POLICY_COPIES = 3  # at the peak, while two arms' policy is sorted from tiles into stages
BYTES_A_RUN_CELL = 100  # on the CPU, with the copies that a policy makes
BYTES_A_CARD_RUN = 64
BYTES_A_CARD_RUN_CELL = 20
HOST_COPIES_OF_CARD_RUNS = 3
ENDINGS_COPIES = 5  # of their table, while equal endings are merged
