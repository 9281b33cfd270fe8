// Passes pi's events to thinktui-hook, and brings back your replies. No failure here reaches the agent.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"

const COMMAND = ["thinktui-hook", "pi"]
const SECONDS = 10
const SECONDS_BEFORE_A_TOOL = 600 // A hold waits there.
const LOOK_MS = 500
const LOOKS_SKIPPED = 10 // After a look that found a reply for someone else.

function send(name, ctx, fields, seconds = SECONDS, signal = undefined) {
  return new Promise((resolve) => {
    const about = { session_id: ctx.sessionManager.getSessionId(), transcript: ctx.sessionManager.getSessionFile(), cwd: ctx.cwd }
    const env = { ...process.env, THINKTUI_PI_MODE: ctx.mode }
    const hook = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true, signal, env })
    // The time limit of spawn itself would keep pi from exiting, if the command is missing.
    setTimeout(() => hook.kill("SIGKILL"), seconds * 1000).unref()
    const chunks = []
    hook.on("error", () => resolve(""))
    hook.on("close", () => resolve(Buffer.concat(chunks).toString()))
    hook.stdout.on("data", (chunk) => chunks.push(chunk))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify({ ...fields, ...about, hook_event_name: name }))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

// An error that is thrown before a call would block it.
const harmless = (handler) => async (event, ctx) => {
  try {
    return await handler(event, ctx)
  } catch {
    return undefined
  }
}

export default function (pi) {
  const on = (name, handler) => pi.on(name, harmless(handler))
  let timer // While it is idle.
  let followUp // Our reply that makes a turn go on, which is no new prompt.
  let lastAnswer

  function stopWatching() {
    clearTimeout(timer)
    timer = undefined
  }

  // The spool has a file for each session with a queued reply. The prompt's own hook marks the reply as delivered.
  function watch(ctx, paths, wait) {
    const look = harmless(async () => {
      if (paths && !paths.some((path) => existsSync(path))) return watch(ctx, paths, LOOK_MS)
      const { prompt, mail } = await send("thinktui_wake", ctx, {})
      if (mail && timer === own) watch(ctx, mail, LOOK_MS * (paths ? LOOKS_SKIPPED : 1))
      if (!prompt) return
      try {
        await pi.sendUserMessage(prompt, { deliverAs: "followUp" })
      } catch (error) {
        await send("thinktui_wake", ctx, { refusal: String(error?.message ?? error) })
      }
    })
    stopWatching()
    const own = (timer = setTimeout(look, wait).unref())
  }

  on("input", async ({ text, source, images }, ctx) => {
    if (source === "extension" && text === followUp) return
    stopWatching()
    const { message } = await send("prompt", ctx, { prompt: text })
    if (message) return { action: "transform", text: `${text}\n\n${message}`, images }
  })

  on("tool_call", async (event, ctx) => {
    const { stop } = await send("before", ctx, event, SECONDS_BEFORE_A_TOOL, ctx.signal)
    if (stop) return { block: true, reason: stop }
  })

  on("tool_result", async (event, ctx) => {
    const { message } = await send("after", ctx, event)
    if (message) return { content: [...event.content, { type: "text", text: message }] }
  })

  on("agent_end", async ({ messages }, ctx) => {
    lastAnswer = messages.findLast((message) => message.role === "assistant")
    if (["aborted", "error"].includes(lastAnswer?.stopReason)) return // It may still try again.
    const words = lastAnswer?.content.filter((block) => block.type === "text").map((block) => block.text)
    followUp = (await send("stop", ctx, { last_words: words?.join("\n") })).message
    if (followUp) pi.sendUserMessage(followUp, { deliverAs: "followUp" })
  })

  on("agent_settled", async ({ aborted }, ctx) => {
    const error = lastAnswer?.stopReason === "error" && !aborted ? (lastAnswer.errorMessage ?? "an API error") : ""
    if (aborted || error) await send("cut_short", ctx, { error })
    if (ctx.mode === "tui") watch(ctx, null, 0)
  })

  on("session_start", ({ reason }, ctx) => {
    if (reason === "reload" && ctx.mode === "tui") watch(ctx, null, 0)
  })

  on("session_shutdown", async ({ reason }, ctx) => {
    stopWatching()
    if (reason !== "reload") await send("closed", ctx, {})
  })
}
