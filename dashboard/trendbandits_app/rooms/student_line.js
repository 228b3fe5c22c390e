// The student's line to the server. One message is under way at a time, and none is queued.

const RETRY_MS = 700
const PATIENCE_MS = 15000  // then the message is sent again
const STALLED_MS = 5000  // then the student is told that the connection is slow
const TOO_FAST = 429
const NO_ROOM = 404
const SERVER_FAULTS = 500  // and above
const SLOW = "The connection is slow. Your game is kept."
const CUT_OFF = "No connection. Your game is kept. Reconnecting…"

// The token is stored before it is ever sent, so that a reload finds the same player.
function tokenFor(address) {
  const words = crypto.getRandomValues(new Uint32Array(4))
  const fresh = Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("")
  const place = `trendbandits player ${address.toUpperCase()}`
  try {
    localStorage[place] ??= fresh
    return localStorage[place]
  } catch {
    return fresh  // storage is turned off
  }
}

// `listener` has these functions:
//   context()          the fields that every message carries
//   lookMs()           how long to rest between looks at the room
//   waiting(message)   this message of the student's is under way, or none is (null)
//   trouble(words)     why there is no answer, or "" once there is one
//   replied(message, reply)
class Line {
  constructor(address, listener) {
    this.address = address
    this.listener = listener
    this.token = tokenFor(address)
    this.asked = null  // the student's message, until it is answered
    this.troubled = false
    this.endRest = () => {}
    this.endRequest = () => {}
  }

  // Nothing is taken while an earlier message waits: it would be chosen without that one's outcome.
  ask(message) {
    if (this.asked) return
    this.asked = message
    this.listener.waiting(message)
    this.hurry()
  }

  // Give up the rest or the look under way, which may have stalled, and send what is due.
  hurry() {
    this.endRest()
    this.endRequest()
  }

  // A message goes again until it is answered. The server counts it once.
  async run() {
    for (;;) {
      const asked = this.asked
      const message = asked ?? {do: "look"}
      const reply = await this.send(message)
      if (reply && asked) {
        this.asked = null
        this.listener.waiting(null)
      }
      if (reply) this.listener.replied(message, reply)
      if (reply?.status === NO_ROOM) return
      const hasNewMessage = this.asked && this.asked !== asked
      if (!hasNewMessage) await this.rest(reply ? this.listener.lookMs() : RETRY_MS)
    }
  }

  // The reply, or null if the message has to be sent again.
  async send(message) {
    const request = new AbortController()
    let givenUp = false
    this.endRequest = () => {
      if (message.do !== "look") return
      givenUp = true
      request.abort()
    }
    const stalled = setTimeout(() => {
      if (!this.troubled) this.report(SLOW)
    }, STALLED_MS)
    const timeout = setTimeout(() => request.abort(), PATIENCE_MS)
    const body = JSON.stringify({...this.listener.context(), ...message, token: this.token})
    try {
      const response = await fetch(this.address, {method: "POST", body, signal: request.signal})
      return this.accepted({...await response.json(), status: response.status})
    } catch {
      if (!givenUp) this.report(CUT_OFF)
      return null
    } finally {
      clearTimeout(stalled)
      clearTimeout(timeout)
    }
  }

  accepted(reply) {
    if (reply.status >= SERVER_FAULTS) {
      this.report(reply.refusal ?? CUT_OFF)
      return null
    }
    this.report("")
    return reply.status === TOO_FAST ? null : reply
  }

  report(trouble) {
    this.troubled = Boolean(trouble)
    this.listener.trouble(trouble)
  }

  rest(ms) {
    return new Promise((resolve) => {
      this.endRest = resolve
      setTimeout(resolve, ms)
    })
  }
}
