"""The CPU and the GPU behind one protocol, and the choice between them."""

from trendbandits.backends import choice as _choice  # TEMPORARY

open_ahead = _choice.open_ahead  # TEMPORARY


class _OldOffer:  # TEMPORARY
    def __init__(self, backend: str) -> None:
        self._offer = _choice.offer(backend)

    def least(self, _cpu_seconds: float, job: "_choice.DeviceJob") -> float:
        return self._offer.place(job).seconds


offer = _OldOffer  # TEMPORARY
