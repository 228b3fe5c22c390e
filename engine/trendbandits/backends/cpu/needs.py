"""The work and the memory that each job takes on the CPU."""

from trendbandits.backends import cohorts, induction, jobs, prices, segments
from trendbandits.backends.cpu import batch_needs, two_arms
from trendbandits.backends.cpu.pieces import pieces
from trendbandits.backends.jobs import Needs
from trendbandits.choosers import (
    ByBestSplits,
    ByIndex,
    ByOptimum,
    ByPlans,
    ByRules,
    ByScore,
    Chooser,
    arm_states,
)
from trendbandits.kernels import counting, posteriors, runs, scores
from trendbandits.runtime import rates, threads
from trendbandits.runtime.work import NO_WORK, Work

_MOST_UNROLLED_ARMS = 4  # see `backward.induct`


def of(job: jobs.DeviceJob) -> Needs:
    match job:
        case jobs.SolvingInBatches():
            return batch_needs.solving(job)
        case jobs.WalkingInBatches():
            return batch_needs.walking(job)
        case jobs.Simulating() if job.bandit.schedule.in_batches:
            return _with_preparation(job, batch_needs.simulating(job), simulation_bytes(job))
        case jobs.Solving() if job.bandit.arms == 2:
            return _in_place(job)
        case jobs.Solving():
            return by_stages(job)
        case jobs.Bracketing():
            return _bracketing(job)
        case jobs.Settling():
            return Needs((rates.SETTLING_STEP * job.steps).shared_among(threads.count()))
        case jobs.Walking():
            return _with_preparation(job, _walking(job), job.stages_bytes)
        case jobs.Surveying():
            return _surveying(job)
        case jobs.Simulating():
            return _with_preparation(job, _simulating(job), simulation_bytes(job))
    raise NotImplementedError(job.name)


def preparation(chooser: Chooser) -> Needs:
    """What a chooser takes before its first round."""
    match chooser:
        case ByOptimum():
            return of(jobs.Solving(chooser.bandit, keep_policy=True))
        case ByBestSplits():
            return of(jobs.SolvingInBatches(chooser.bandit, keep_policy=True))
        case ByIndex():
            return of(jobs.Bracketing(chooser.bandit))
        case ByRules():
            return Needs(chooser.preparing)
    return Needs()


def _with_preparation(job: jobs.PolicyJob, running: Work, size: float) -> Needs:
    before = preparation(job.chooser)
    return Needs(running, preparing=before.work, held={**before.held, job.name: size})


def by_stages(job: jobs.Solving) -> Needs:
    """Solving one stage after another, which the solver does for all but two arms."""
    bandit = job.bandit
    size = induction.stages_bytes(bandit)
    if job.keep_policy:
        cell = rates.Q_VALUE_KEPT
        size += induction.policy_bytes(bandit)
    elif bandit.arms > _MOST_UNROLLED_ARMS:
        cell = rates.Q_VALUE_OF_MANY
    else:
        cell = rates.Q_VALUE
    block_count = counting.blocks_up_to(bandit.kinds, bandit.horizon - 1)
    tables = rates.STAGE * bandit.horizon + rates.BLOCK_LINK * (block_count * bandit.arms**2)
    values = (cell * (job.states * bandit.arms)).shared_among(rates.memory_bound_threads())
    return Needs(tables + values + posteriors.work(bandit), held={job.name: size})


def _in_place(job: jobs.Solving) -> Needs:
    size = two_arms.value_bytes(job.bandit)
    state = rates.STATE_IN_PLACE
    serial = rates.STAGE + posteriors.work(job.bandit)
    if job.keep_policy:
        size += rates.POLICY_COPIES * induction.policy_bytes(job.bandit)
        state = rates.STATE_IN_PLACE_KEPT
        serial += rates.ROW_SORTED * induction.row_count(job.bandit)
    values = (state * job.states).shared_among(rates.memory_bound_threads())
    return Needs(serial + values, held={job.name: size})


def _bracketing(job: jobs.Bracketing) -> Needs:
    size = prices.table_bytes(job.bandit)
    one_index = rates.BRACKET + rates.BRACKET_PRICE * prices.grid_size(job.bandit)
    table = (one_index * arm_states(job.bandit)).shared_among(rates.memory_bound_threads())
    return Needs(table + posteriors.work(job.bandit), held={job.name: size})


def _walking(job: jobs.Walking) -> Work:
    arms = job.bandit.arms
    reached = job.states_reached
    work = rates.WALKED_STAGE * job.bandit.horizon + rates.SCANNED_STATE * job.states
    if job.chooser.by_rows:
        work += rates.MOVED_IN_A_ROW * (arms * min(reached, rates.SHARE_IN_FULL_ROWS * job.states))
    else:
        work += rates.MOVED_ALONE * (arms * reached)
    work += job.chooser.effort.for_states(reached) * rates.SHARE_CHOSEN_IN_A_WALK
    if job.environment.means_are_drawn:
        work += posteriors.work(job.environment.paying)
    return work


def _surveying(job: jobs.Surveying) -> Needs:
    bandit = job.bandit
    states = job.solving.states
    choosing = job.chooser.effort.for_states(states)
    if job.chooser.by_rows:
        stretches = induction.row_count(bandit)
        choosing *= rates.SHARE_CHOSEN_BY_ROWS
    else:
        stretches = rates.STRETCHES_A_STATE * states
    tallying = (rates.TALLIED_CELL * states + rates.TALLIED_STRETCH * stretches) * bandit.arms
    running = _walking(job.walking) + by_stages(job.solving).work * rates.SURVEY_SOLVES
    running += (tallying + choosing).shared_among(threads.count())
    before = preparation(job.chooser)
    size = max(before.bytes, segments.working_bytes(bandit))
    return Needs(running, preparing=before.work, held={job.name: size})


def _simulating(job: jobs.Simulating) -> Work:
    arms = job.bandit.arms
    horizon = job.bandit.horizon
    pulls = job.runs * horizon
    piece_count = len(pieces(job))
    at_once = min(piece_count, threads.count())
    chooser = job.chooser
    choosing = chooser.effort.in_a_run * pulls

    if isinstance(chooser, ByPlans):
        choosing = chooser.one_run * job.runs
    elif not isinstance(chooser, ByScore):
        choosing = chooser.effort.or_all_scores(choosing, times=piece_count)
        playing = rates.STEPPED_CELL * (pulls * (1 + arms)) + choosing
        return rates.STEPPED_ROUND * (horizon * piece_count) + playing.shared_among(at_once)
    elif chooser.score.code == scores.KL:
        choosing = chooser.effort.or_all_scores(choosing, times=piece_count)
        choosing *= rates.SHARE_OF_NEW_KL_BOUNDS
    elif chooser.by_counts:
        choosing = NO_WORK  # beside the rest of a round
    loops = rates.LOOP_OVER_RUNS * (piece_count * horizon * (3 + arms))
    playing = (rates.PLAYED_PULL + rates.PLAYED_CELL * arms) * pulls + loops + choosing
    return rates.SIMULATION + playing.shared_among(at_once)


def simulation_bytes(job: jobs.Simulating) -> float:
    """The memory of the pieces that are played at once, of one more being merged, and the means."""
    arms = job.bandit.arms
    all_pieces = pieces(job)
    largest = all_pieces[-1]
    numbers_a_round = runs.moments_columns(arms)
    if job.environment.means_are_drawn:
        numbers_a_round += 2 * len(largest.cohort)  # its oracles' rewards, and the piece's copy
    one_run = rates.BYTES_A_RUN_CELL * arms + cohorts.history_bytes(job)
    rounds = len(job.bandit.schedule.rounds)
    one_piece = len(largest.runs) * one_run + 8 * rounds * numbers_a_round
    at_once = min(len(all_pieces), threads.count())
    return (at_once + 1) * one_piece + cohorts.means_bytes(job)
