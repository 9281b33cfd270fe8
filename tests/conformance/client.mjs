// Calls every tool with the TypeScript SDK's client. Usage: node client.mjs SERVER SPOOL TOOLS URL
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [command, spool, tools, url] = process.argv.slice(2);
const transports = {
  stdio: new StdioClientTransport({ command, args: ["--spool", spool, "--tools", tools] }),
  http: new StreamableHTTPClientTransport(new URL(url)),
};

for (const [name, transport] of Object.entries(transports)) {
  const client = new Client({ name: "typescript-sdk", version: "1" });
  await client.connect(transport);
  const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
  assert.equal(uncalled.size, 6);

  const text = async (tool, args) => {
    uncalled.delete(tool);
    const result = await client.callTool({ name: tool, arguments: args });
    assert.equal(result.isError, false, result.content[0].text);
    return result.content[0].text;
  };
  const json = async (tool, args) => JSON.parse(await text(tool, args));

  assert.equal(await text("think", { thought: "注意" }), "I should use the think hard tool on this problem: 注意");
  const first = { thought: "one", thought_number: 1, total_thoughts: 3, next_thought_needed: true };
  assert.equal((await json("sequentialthinking_tools", first)).history_length, 1);
  // The missing counter adds warnings, which the client checks against the tool's output schema.
  assert.equal((await json("sequentialthinking", { thought: "two", thoughtNumber: 2 })).thoughtHistoryLength, 2);
  assert.equal((await json("sequential_thinking", { thought: "three", nextThoughtNeeded: false })).thoughtNumber, 3);
  const history = await json("get_thinking_history", {});
  assert.deepEqual(history.thoughts.map((step) => step.thought), ["one", "two", "three"]);
  assert.equal((await json("clear_thinking_history", {})).cleared_thoughts, 3);
  assert.deepEqual([...uncalled], []);

  const prompt = await client.getPrompt({ name: "sequential-thinking-guidance", arguments: { problem: "Why?" } });
  assert.match(prompt.messages[0].content.text, /Why\?$/);
  await client.close();
  console.log(`TypeScript client over ${name}: ok`);
}
