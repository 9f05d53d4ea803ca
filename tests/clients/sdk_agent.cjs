// An agent on the official ACP SDK. Its prompt names one use of `diagnostics/read`, and it replies
// with what it read, as JSON.
const fs = require("node:fs");
const { basename, resolve } = require("node:path");
const { Readable, Writable } = require("node:stream");
const acp = require("@agentclientprotocol/sdk");

const sessionId = "only";
const place = ({ path, line }) => `${basename(path)}:${line}`;

function uses(client) {
  const read = async (path, method = "diagnostics/read") =>
    (await client.request(method, { sessionId, path, severity: "error" })).diagnostics;
  const write = (path, content) => client.request("fs/write_text_file", { sessionId, path, content });
  const repair = ({ path, line }) =>
    write(path, fs.readFileSync(path, "utf8").split("\n").with(line - 1, "pass").join("\n"));

  return {
    async checkAfterAnEdit() {
      const seen = [];
      for (const [name, put] of [["editor.py", write], ["disk.py", fs.writeFileSync]]) {
        for (const content of ["print(oops)\n", "print(1)\n"]) {
          await put(resolve(name), content);
          seen.push((await read(resolve(name), "_diagnostics/read")).map(place));
        }
      }
      return seen;
    },

    async summaryThenDetails() {
      const summary = await read(null);
      const details = await read(summary[0].path);
      for (const problem of details) await repair(problem);
      const counts = summary.map(({ path, message }) => `${basename(path)}: ${message}`);
      return [counts, details.map(place), await read()];
    },

    async repairUntilClean() {
      const repaired = [];
      for (let [file] = await read(); file; [file] = await read()) {
        const [problem] = await read(file.path);
        await repair(problem);
        repaired.push(place(problem));
      }
      return repaired;
    },
  };
}

acp
  .agent()
  .onRequest("initialize", ({ params }) => {
    if (!params.clientCapabilities._meta?.diagnostics?.read) throw new Error("no capability");
    return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: {} };
  })
  .onRequest("session/new", () => ({ sessionId }))
  .onRequest("session/prompt", async ({ params, client }) => {
    const text = JSON.stringify(await uses(client)[params.prompt[0].text]());
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    await client.notify("session/update", { sessionId, update });
    return { stopReason: "end_turn" };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
