// Sends the positions of a held point or slider, each only once the last has been answered.
// Nothing queues anywhere: a newer position replaces the one that waits. See drag.py.

const LEAST_FRAME_MS = 35

class PositionSender {
  constructor(send) {
    this.send = send
    this.active = false  // whether a position has been sent since the last release
    this.waiting = null
    this.sent = null
  }

  offer(position) {
    this.waiting = {position}
    this.sendIfFree()
  }

  // The server has drawn the last position or, if it was too busy, has dropped it.
  answered({drawn, pause_seconds}) {
    const sent = this.sent
    if (!sent) return
    if (!drawn) this.waiting ??= sent
    const restOfTheFrame = LEAST_FRAME_MS - (performance.now() - sent.time)
    const goOn = () => {
      if (this.sent !== sent) return
      this.sent = null
      this.sendIfFree()
    }
    const pause = Math.max(1000 * pause_seconds, restOfTheFrame)
    if (pause > 0) setTimeout(goOn, pause)
    else goOn()
  }

  // The caller sends the final position as an ordinary change.
  release() {
    this.active = false
    this.waiting = null
    this.sent = null
  }

  sendIfFree() {
    if (this.sent || !this.waiting) return
    this.sent = {position: this.waiting.position, time: performance.now()}
    this.waiting = null
    this.active = true
    this.send(this.sent.position)
  }
}
