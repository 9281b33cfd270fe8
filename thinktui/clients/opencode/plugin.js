// Passes opencode's events to thinktui-hook, and brings back your replies. No failure here reaches the agent.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"

const COMMAND = ["thinktui-hook", "opencode"]
const SECONDS = 10
const SECONDS_BEFORE_A_TOOL = 600 // A hold waits there.
const SECONDS_FOR_AN_ANSWER = 3600
const LONG_RETRY_SECONDS = 30
const LOOK_MS = 500
const LOOKS_SKIPPED = 10 // After a look that found a reply for someone else.
const IS_HEADLESS = process.argv.includes("run")
const TAKES_ANSWERS = COMMAND.includes("--answers") && !IS_HEADLESS

function runHook(event, seconds, signal) {
  return new Promise((resolve) => {
    const options = { stdio: ["pipe", "pipe", "ignore"], timeout: seconds * 1000, windowsHide: true, signal }
    const hook = spawn(COMMAND[0], COMMAND.slice(1), options)
    const chunks = []
    hook.on("error", () => resolve(""))
    hook.on("close", () => resolve(Buffer.concat(chunks).toString()))
    hook.stdout.on("data", (chunk) => chunks.push(chunk))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(event))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

export const Thinktui = async ({ client, directory }) => {
  const parents = new Map()
  const turns = new Map() // By session, while it is at work.
  const watchers = new Map() // By session, while it is idle.
  const manners = new Map() // By session, the agent and the model of its last prompt.
  const requests = new Map() // By id, while a hook waits for the monitor's answer.
  const answers = new Map() // By the request's id, while opencode is being given the monitor's answer.
  let queue = Promise.resolve()

  function turnOf(id) {
    if (!turns.has(id)) turns.set(id, { parts: new Map(), calls: new Map(), asked: new Map(), abort: new AbortController() })
    return turns.get(id)
  }

  function send(name, id, fields, signal) {
    let root = id
    while (parents.has(root)) root = parents.get(root)
    const { parts, abort } = turnOf(id)
    const event = { hook_event_name: name, session_id: root, agent_id: root === id ? "" : id, cwd: directory }
    Object.assign(event, fields, { parts: [...parts.values()] })
    parts.clear()
    // Events go one by one, to keep their order. A call that may be held keeps no other waiting.
    if (name === "before") return queue.then(() => runHook(event, SECONDS_BEFORE_A_TOOL, abort.signal))
    if (signal) return queue.then(() => runHook(event, SECONDS_FOR_AN_ANSWER, signal))
    return (queue = queue.then(() => runHook(event, SECONDS)))
  }

  // The user's answer from the monitor, unless they answer here first.
  async function ask(id, sessionID, fields) {
    if (!TAKES_ANSWERS) return void (await send("asked", sessionID, fields))
    const abort = new AbortController()
    requests.set(id, { abort, sessionID })
    const { decision } = await send("asked", sessionID, fields, abort.signal)
    return requests.delete(id) && decision
  }

  function settled(id) {
    requests.get(id)?.abort.abort()
    requests.delete(id)
  }

  // opencode's client returns most errors, and throws the others. Empty if there was none.
  async function refusalOf(asking) {
    const { error } = await asking().catch((error) => ({ error }))
    return error ? String(error.data?.message ?? error.message ?? error.name ?? JSON.stringify(error)) : ""
  }

  // It goes on record when opencode tells of the reply. The public client can neither give a reason nor answer a question.
  async function give(id, sessionID, call, decision, url, body) {
    answers.set(id, { sessionID, call, decision })
    const refusal = await refusalOf(() => client._client.post({ url, body, headers: { "Content-Type": "application/json" } }))
    if (refusal && answers.delete(id)) await send("answered", sessionID, { ...call, decision, refusal })
  }

  // True if it was the monitor's answer that opencode took.
  function replied(id, wasAllowed) {
    const { sessionID, call, decision } = answers.get(id) ?? {}
    settled(id)
    if (!decision || decision.allows !== wasAllowed) return false
    answers.delete(id)
    send("answered", sessionID, { ...call, decision })
    return true
  }

  function stopWatching(id) {
    clearTimeout(watchers.get(id))
    watchers.delete(id)
  }

  function wake(id, fields) {
    const event = { hook_event_name: "thinktui_wake", session_id: id, cwd: directory, ...fields }
    return (queue = queue.then(() => runHook(event, SECONDS)))
  }

  // The spool has a file for each session with a queued reply. The prompt's own hook marks the reply as delivered.
  function watch(id, paths, wait) {
    const look = harmless(async () => {
      if (paths && !paths.some((path) => existsSync(path))) return watch(id, paths, LOOK_MS)
      const { prompt, mail } = await wake(id, {})
      if (mail && watchers.get(id) === timer) watch(id, mail, LOOK_MS * (paths ? LOOKS_SKIPPED : 1))
      if (!prompt) return
      const body = { ...manners.get(id), parts: [{ type: "text", text: prompt }] }
      const refusal = await refusalOf(() => client.session.promptAsync({ path: { id }, body }))
      if (refusal) await wake(id, { refusal })
    })
    stopWatching(id)
    const timer = setTimeout(look, wait).unref()
    watchers.set(id, timer)
  }

  // A sub-agent that is resumed after a restart is not created again.
  async function learnParents(id) {
    const session = await Promise.resolve().then(() => client.session.get({ path: { id } })).catch(() => undefined)
    const parent = session?.data?.parentID
    if (!parent || parents.has(id)) return
    parents.set(id, parent)
    await learnParents(parent)
  }

  function ended(id, callID) {
    const { calls } = turnOf(id)
    const call = calls.get(callID)
    calls.delete(callID)
    return call
  }

  const events = {
    "session.created"({ info }) {
      if (info.parentID) parents.set(info.id, info.parentID)
    },
    "message.part.updated"({ part }) {
      const turn = turns.get(part.sessionID)
      if (!turn) return
      if (["reasoning", "text"].includes(part.type) && part.time?.end && !part.synthetic) turn.parts.set(part.id, part)
      const call = part.state?.status === "error" && ended(part.sessionID, part.callID)
      if (call) return send("error", part.sessionID, { ...call, error: part.state.error })
    },
    async "permission.asked"({ id, sessionID, permission, patterns, metadata, tool }) {
      const { asked, calls } = turnOf(sessionID)
      const call = calls.get(tool?.callID)
      asked.set(id, call)
      const decision = await ask(id, sessionID, { ...call, question: permission, patterns, diff: metadata?.diff })
      if (!decision) return
      const body = decision.allows ? { reply: "once" } : { reply: "reject", message: decision.message || undefined }
      await give(id, sessionID, call, decision, `/permission/${id}/reply`, body)
    },
    "permission.replied"({ sessionID, requestID, reply }) {
      const { asked } = turnOf(sessionID)
      const call = asked.get(requestID)
      const isOurs = replied(requestID, reply !== "reject")
      asked.delete(requestID)
      if (!isOurs && reply !== "reject") return send("approved", sessionID, call)
      if (!isOurs || reply !== "reject") return
      // opencode rejects the session's other requests with it.
      for (const [id, other] of asked) answers.set(id, { sessionID, call: other, decision: { allows: false } })
    },
    async "question.asked"({ id, sessionID, questions, tool }) {
      const call = turnOf(sessionID).calls.get(tool?.callID)
      const decision = TAKES_ANSWERS && call && (await ask(id, sessionID, call))
      if (!decision) return
      // A rejection takes no words, so the user's own go as their answer.
      const choices = decision.allows ? decision.choices : decision.message && questions.map(() => [decision.message])
      if (choices) await give(id, sessionID, call, { ...decision, allows: true }, `/question/${id}/reply`, { answers: choices })
      else await give(id, sessionID, call, decision, `/question/${id}/reject`, {})
    },
    "question.replied": ({ requestID }) => replied(requestID, true),
    "question.rejected": ({ requestID }) => replied(requestID, false),
    "session.error"({ sessionID, error }) {
      if (error?.name === "ContextOverflowError") return // It compacts, and goes on.
      const turn = turns.get(sessionID)
      turn?.abort.abort()
      const words = error?.name === "MessageAbortedError" ? "" : (error?.data?.message ?? error?.name)
      if (turn) Object.assign(turn, { error: words, abort: new AbortController() })
    },
    "session.status"({ sessionID, status }) {
      const seconds = Math.round((status?.next - Date.now()) / 1000)
      if (status?.type === "retry" && seconds >= LONG_RETRY_SECONDS) return send("retry", sessionID, { error: status.message, seconds })
    },
    async "session.idle"({ sessionID }) {
      if (!turns.has(sessionID)) return
      for (const [id, request] of requests) if (request.sessionID === sessionID) settled(id)
      const stored = send("idle", sessionID, { error: turnOf(sessionID).error })
      turns.delete(sessionID)
      // `opencode run` ends here, and would take a reply with it.
      if (!IS_HEADLESS && manners.has(sessionID) && !parents.has(sessionID)) watch(sessionID, null, 0)
      await stored
    },
  }

  const harmless = (handler) => async (input, output) => {
    try {
      return await handler(input, output)
    } catch {
      return undefined
    }
  }

  const reasonToStop = harmless(async ({ tool, sessionID, callID }, { args }) => {
    const { calls, abort } = turnOf(sessionID)
    calls.set(callID, { tool, args, call_id: callID })
    const { stop } = await send("before", sessionID, calls.get(callID))
    const reason = abort.signal.aborted ? "The user interrupted this call." : stop
    if (reason) calls.delete(callID)
    return reason
  })

  return {
    event: harmless(async ({ event }) => {
      await events[event.type]?.(event.properties)
    }),
    dispose() {
      for (const id of requests.keys()) settled(id)
      for (const id of watchers.keys()) stopWatching(id)
      return queue
    },
    "chat.message": harmless(async ({ sessionID, agent, model, variant }, { message: made, parts }) => {
      const { id } = made
      stopWatching(sessionID)
      if (!manners.has(sessionID)) await learnParents(sessionID)
      manners.set(sessionID, { agent: made.agent ?? agent, model: model ?? made.model, variant })
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const { message } = await send("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
      if (message) parts.push({ id: `${parts.at(-1).id}r`, messageID: id, sessionID, type: "text", text: message, synthetic: true })
    }),
    "tool.execute.before": async (input, output) => {
      const reason = await reasonToStop(input, output)
      if (reason) throw new Error(reason)
    },
    "tool.execute.after": harmless(async ({ tool, sessionID, callID, args }, result) => {
      ended(sessionID, callID)
      const { message } = await send("after", sessionID, { tool, args, call_id: callID, result })
      if (!message) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: message })
      else result.output = `${result.output ?? ""}\n\n${message}`
    }),
  }
}
