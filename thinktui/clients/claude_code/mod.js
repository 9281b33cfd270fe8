// Starts a turn with your reply while Claude Code is idle. The prompt's own hook then marks the reply as delivered.
const COMMAND = ["thinktui-hook", "claude-code"]
const LOOK_MS = 500
const LOOKS_SKIPPED = 10 // After a look that found a reply for someone else.

export function register(on) {
  // From a turn's end to the next one's start. `mail` has the files whose coming says that a reply is queued.
  let idle = null
  let isLooking = false

  on("turn.start", ($, event, next) => {
    if (!event.agentId) idle = null
    return next(event)
  })

  on("turn.complete", async ($, event, next) => {
    if (!event.agentId) idle = { session: await $.session.id(), mail: null, skips: 0 }
    return next(event)
  })

  on("session.start", ($, event, next) => {
    async function wake(session, fields) {
      const stdin = JSON.stringify({ hook_event_name: "thinktui_wake", session_id: session, ...fields })
      const { stdout } = await $.process.run(COMMAND, { stdin, timeoutMs: 10000 })
      return JSON.parse(stdout || "{}")
    }

    async function hasMail(paths) {
      for (const path of paths) if (await $.fs.exists(path)) return true
      return false
    }

    async function look(spell) {
      if (spell.skips-- > 0 || (spell.mail && !(await hasMail(spell.mail)))) return
      // After /clear, the reply is for a conversation that has closed.
      if (spell.session !== (await $.session.id()) || idle !== spell) return
      spell.skips = spell.mail ? LOOKS_SKIPPED : 0
      spell.mail ??= []
      const { prompt, mail } = await wake(spell.session, {})
      spell.mail = mail ?? []
      if (!prompt) return
      try {
        const { drop } = (await $.prompt.submit({ text: prompt, asUser: true })) ?? {}
        if (drop) throw new Error(drop)
      } catch (error) {
        await wake(spell.session, { refusal: String(error?.message || error) })
      }
    }

    $.clock.every(LOOK_MS, async () => {
      if (!idle || isLooking) return
      isLooking = true
      await look(idle).catch(() => {})
      isLooking = false
    })
    return next(event)
  })
}
