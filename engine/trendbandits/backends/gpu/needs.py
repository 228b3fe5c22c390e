"""Which jobs a card can do, and the work and the memory that each takes there."""

from trendbandits.backends import induction, jobs, prices, segments
from trendbandits.backends.gpu.card import ANY_ARMS
from trendbandits.backends.jobs import Needs
from trendbandits.choosers import ByArmScores, ByIndex, ByOptimum, ByScore, Chooser, arm_states
from trendbandits.kernels import counting, cuda, run_lengths
from trendbandits.kernels.jit import triangle_size
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import rates
from trendbandits.runtime.work import Work

# For each state of one arm: a score, three numbers on the list to settle, and a stamp.
_TABLE_BYTES_AN_ENTRY = 8 + 3 * 4 + 4
_WITH_MASKS = 18 / 16  # a state of two stages has two doubles and two masks


def has_kernels(job: jobs.DeviceJob) -> bool:
    if not isinstance(job, jobs.PolicyJob):
        return not isinstance(job, jobs.SolvingInBatches)
    if not job.bandit.outcome.has_states:
        return False
    match job.chooser:
        case ByScore(score=score):
            return score.code in cuda.SCORES
        case ByOptimum() | ByIndex():
            return True
        case ByArmScores():  # the host fills its tables, which only a walk repays
            return not isinstance(job, jobs.Simulating)
    return False


def module_of(job: jobs.DeviceJob) -> int:
    """The number of arms that the job's kernels are compiled for."""
    if isinstance(job, jobs.Solving | jobs.PolicyJob):
        return job.bandit.arms
    return ANY_ARMS


def setup(arms: int) -> Work:
    """Compiling a module and checking it. That for `ANY_ARMS` is compiled as the card opens."""
    if arms == ANY_ARMS:
        return rates.CARD_SELF_CHECK
    unrolled = arms if arms <= cuda.MOST_UNROLLED_ARMS else 0
    return rates.CARD_SELF_CHECK + rates.CARD_MODULE + rates.CARD_UNROLLED_PAIR * unrolled**2


def of(job: jobs.DeviceJob) -> Needs:
    match job:
        case jobs.Solving():
            return _solving(job)
        case jobs.Bracketing():
            return _bracketing(job)
        case jobs.Settling():
            launches = rates.CARD_LAUNCH * rates.CARD_SETTLING_LAUNCHES
            return Needs(launches + rates.CARD_BRACKET_PRICE * job.steps)
        case jobs.Walking():
            return _with_preparation(job, _walking(job), walk_bytes(job))
        case jobs.Surveying():
            size = segments.working_bytes(job.bandit) + table_bytes(job.bandit)
            return _with_preparation(job, _surveying(job), size)
        case jobs.Simulating():
            return _with_preparation(job, _simulating(job), simulation_bytes(job))
    raise NotImplementedError(job.name)


def _with_preparation(job: jobs.PolicyJob, running: Work, size: float) -> Needs:
    """A policy's own tables stay on the card while the job runs."""
    before = Needs()
    if isinstance(job.chooser, ByOptimum):
        solving = _solving(jobs.Solving(job.chooser.bandit, keep_policy=False))
        before = Needs(solving.work, held={job.name: best_arms_bytes(job.chooser.bandit)})
    elif isinstance(job.chooser, ByIndex):
        before = _bracketing(jobs.Bracketing(job.chooser.bandit))
    return Needs(running, preparing=before.work, held={job.name: before.bytes + size})


def _solving(job: jobs.Solving) -> Needs:
    cells = job.states * job.bandit.arms
    size = induction.stages_bytes(job.bandit)
    work = rates.CARD_Q_VALUE * cells
    if job.keep_policy:
        size *= _WITH_MASKS
        work += rates.CARD_STAGE_COPIED_OUT * job.bandit.horizon
        work += rates.CARD_CELL_COPIED_OUT * cells
    else:
        work += rates.CARD_STAGE * job.bandit.horizon
    return Needs(work, held={job.name: size})


def _bracketing(job: jobs.Bracketing) -> Needs:
    bandit = job.bandit
    size = prices.table_bytes(bandit)
    launches = rates.CARD_LAUNCH * (bandit.one_of_each_kind.arms * bandit.horizon)
    table = rates.CARD_BRACKET_PRICE * (arm_states(bandit) * prices.grid_size(bandit))
    return Needs(launches + table, held={job.name: size})


def _walking(job: jobs.Walking) -> Work:
    work = rates.CARD_ROUND * job.bandit.horizon
    work += rates.CARD_MOVED_CELL * (job.states * job.bandit.arms)
    all_scores = job.chooser.effort.all_scores
    if all_scores is not None and not isinstance(job.chooser, ByScore):
        work += all_scores * rates.HOST_SCORES_FOR_A_CARD
    return work


def _surveying(job: jobs.Surveying) -> Work:
    tallying = rates.CARD_ROUND * job.bandit.horizon
    tallying += rates.CARD_TALLIED_CELL * (job.solving.states * job.bandit.arms)
    solving_twice = _solving(job.solving).work * 2
    return solving_twice + _walking(job.walking) + tallying


def _simulating(job: jobs.Simulating) -> Work:
    """Few runs are bound by the pace of one thread."""
    arms = job.bandit.arms
    horizon = job.bandit.horizon
    scores_a_run = horizon * arms * plain_scores(job.chooser)
    work = rates.CARD_SIMULATION + rates.CARD_CELL_SENT * (job.runs * arms)
    work += (rates.CARD_SCORE_IN_TURN + rates.CARD_SCORE * job.runs) * scores_a_run
    if not isinstance(job.chooser, ByScore):
        work += rates.CARD_ROUND * horizon
    return work


def plain_scores(chooser: Chooser) -> float:
    """How many plain scores one of the chooser's is worth, going by the CPU."""
    one_score = chooser.effort.in_a_run.seconds() / chooser.bandit.arms
    return max(1.0, one_score / rates.PLAIN_SCORE.seconds())


def table_bytes(bandit: Bandit) -> float:
    """The most that one policy's tables for a round can hold."""
    return float(_TABLE_BYTES_AN_ENTRY * bandit.arms * triangle_size(bandit.horizon))


def walk_bytes(job: jobs.Walking) -> float:
    return job.stages_bytes + table_bytes(job.bandit)


def simulation_bytes(job: jobs.Simulating) -> float:
    """The runs themselves fit in the card's scratch."""
    return 0.0 if isinstance(job.chooser, ByScore) else table_bytes(job.bandit)


def best_arms_bytes(bandit: Bandit) -> float:
    """The memory for solving, with a mask kept for every state."""
    places = float(counting.stage_lengths(bandit.kinds, bandit.horizon - 1).sum())
    return places * run_lengths.mask_bytes(bandit.arms) + induction.stages_bytes(bandit)
