// Stands in for Claude Code around the mod. It takes commands on stdin, and prints each prompt that the mod submits.
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { createInterface } from "node:readline"

const { register } = await import(process.argv[2])
const say = (message) => console.log(JSON.stringify(message))
const handlers = {}
const state = { session: "first", refusal: "" }
const $ = {
  clock: { every: (ms, look) => setInterval(look, ms / 10).unref() },
  fs: { exists: async (path) => existsSync(path) },
  session: { id: async () => state.session },
  process: { run: async ([program, ...words], { stdin }) => ({ stdout: execFileSync(program, words, { input: stdin }).toString() }) },
  prompt: {
    async submit(prompt) {
      say(prompt)
      if (state.refusal || prompt.text.startsWith("/")) throw new Error(state.refusal || "a command")
    },
  },
}
register((name, handler) => (handlers[name] = handler))
for await (const line of createInterface({ input: process.stdin })) {
  const [name, given] = JSON.parse(line)
  await (name === "set" ? Object.assign(state, given) : handlers[name]($, given ?? {}, async () => {}))
  say({ done: null })
}
