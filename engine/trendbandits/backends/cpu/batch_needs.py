"""The work and the memory that jobs in batches take on the CPU."""

import math

from trendbandits.backends import jobs
from trendbandits.backends.cpu.pieces import pieces
from trendbandits.backends.jobs import Needs
from trendbandits.kernels import batch_counting, posteriors
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import limits, rates, threads
from trendbandits.runtime.work import Work


def stage(bandit: Bandit, round_: int) -> Work:
    """Of solving one round. Its blocks shrink from those after it to those before it."""
    schedule = bandit.schedule
    before = schedule.pulls_before(round_)
    size = schedule.size(round_)
    splits = batch_counting.splits(bandit, round_)
    starts = batch_counting.states(bandit.arms, before)
    ends = batch_counting.states(bandit.arms, before + size)
    steps = splits * (starts + math.sqrt(starts * ends)) * math.log2(1 + size) / 2
    calls = 2 * splits * batch_counting.blocks(bandit.arms, before)
    calls += 2 * batch_counting.blocks(bandit.arms, before + size)
    return (
        rates.BATCH_STEP * (steps + size * ends)
        + rates.SPLIT_COMPARED * (splits * starts)
        + rates.BATCH_BRANCH * (calls * bandit.arms)
    )


def solving(job: jobs.SolvingInBatches) -> Needs:
    """Raises ValueError if the job is out of reach on any machine."""
    bandit = job.bandit
    if bandit.schedule.delay:
        raise ValueError(f"delay: {batch_counting.NO_DELAY}; set it to 0, or simulate 'planner'")
    limits.require_reach(batch_counting.out_of_reach(bandit))
    work = posteriors.work(bandit)
    size = job.stages_bytes
    for round_ in bandit.schedule.rounds:
        work += stage(bandit, round_)
        if job.keep_policy:
            states = batch_counting.states(bandit.arms, bandit.schedule.pulls_before(round_))
            size += states * math.ceil(batch_counting.splits(bandit, round_) / 8)
    return Needs(work, held={job.name: size})


def walking(job: jobs.WalkingInBatches) -> Needs:
    before = solving(jobs.SolvingInBatches(job.bandit, keep_policy=True))
    running = before.work * rates.SHARE_OF_A_BATCH_WALK
    return Needs(running, preparing=before.work, held={**before.held, job.name: job.stages_bytes})


def simulating(job: jobs.Simulating) -> Work:
    rounds = len(job.bandit.schedule.rounds)
    piece_count = len(pieces(job))
    one_round = rates.BATCH_CELL * job.bandit.arms + job.chooser.effort.in_a_run
    playing = (one_round * (rounds * job.runs)).shared_among(min(piece_count, threads.count()))
    return rates.SIMULATION + rates.BATCH_ROUND * (rounds * piece_count) + playing
