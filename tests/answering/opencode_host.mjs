// Stands in for opencode around the plugin. It takes commands on stdin, and prints what the plugin asks of it.
import { createInterface } from "node:readline"

const { Thinktui } = await import(process.argv[2])
const say = (message) => console.log(JSON.stringify(message))
const pending = new Set()
let failure = null

function outcome(then) {
  if (failure === "thrown") throw new Error("fetch failed")
  if (failure) return { error: { name: "NotFoundError", data: { message: "no such thing" } } }
  setTimeout(then)
  return { data: true }
}

function emit(type, properties) {
  if (type === "permission.asked") pending.add(properties.id)
  plugin.event({ event: { type, properties: { sessionID: "s", ...properties } } })
}

function prompt(text, { agent = "build", model, variant }) {
  const made = { message: { id: "m", agent }, parts: [{ id: "p", type: "text", text }] }
  return plugin["chat.message"]({ sessionID: "s", agent, model, variant }, made).then(() => made.parts)
}

function reply(url, body) {
  const [, kind, requestID, verb] = url.split("/")
  if (kind === "question") return emit(verb === "reply" ? "question.replied" : "question.rejected", { requestID })
  pending.delete(requestID)
  for (const id of [requestID, ...(body.reply === "reject" ? pending : [])]) {
    emit("permission.replied", { requestID: id, reply: body.reply })
  }
}

const client = {
  session: {
    async promptAsync({ body }) {
      say({ prompt: body })
      return outcome(async () => say({ parts: await prompt(body.parts[0].text, body) }))
    },
  },
  _client: {
    async post({ url, body }) {
      say({ url, body })
      return outcome(() => reply(url, body))
    },
  },
}
const plugin = await Thinktui({ client, directory: process.cwd() })
const commands = {
  prompt,
  event: ({ type, properties }) => emit(type, properties),
  hook: (name, input, output) => plugin[name](input, output),
  fail: (how) => (failure = how),
}
for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...words] = JSON.parse(line)
  say({ done: (await commands[name](...words)) ?? null })
}
await plugin.dispose()
