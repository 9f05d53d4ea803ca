// Keeps a project's ESLint loaded, behind as much of the Language Server Protocol as aftercheck uses.
// Its arguments are the folder of the eslint package, and then options of ESLint's own command.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const types = require("./eslint_types.cjs");

const [eslintFolder, ...commandLine] = process.argv.slice(2);
const METHOD_NOT_FOUND = -32601;
const REQUEST_CANCELLED = -32800;
const REQUEST_FAILED = -32803;
const FILE_CHANGED = 2;
// Each costs a pass over its file.
const MAX_FIXES = 50;

// Plugins may print, and standard output is the protocol.
const writeMessage = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

/** @type {Map<string, string>} The texts of the open documents. */
const documents = new Map();
/** @type {Promise<{linter: any, neverUsesTypes: boolean}> | undefined} */
let loaded;

async function load() {
  types.install(documents);
  const at = commandLine.findIndex((word) => word === "-c" || word === "--config");
  const options = at < 0 ? {} : { overrideConfigFile: commandLine[at + 1] };
  const ESLint = await classForTheConfiguration(options);
  const linter = new ESLint(options);
  return { linter, neverUsesTypes: await hasNoTypedPart(ESLint, linter, options).catch(() => false) };
}

/**
 * ESLint 9 reads an `.eslintrc` only when told to, as by `next lint` or `ESLINT_USE_FLAT_CONFIG=false`.
 * @param {{overrideConfigFile?: string}} options
 */
async function classForTheConfiguration(options) {
  const library = require(eslintFolder);
  const usual = (await library.loadESLint?.()) ?? library.ESLint;
  const file = usual.configType === "flat" && (await new usual(options).findConfigFile());
  if (file && !path.basename(file).startsWith(".eslintrc")) {
    return usual;
  }
  const older = (await library.loadESLint?.({ useFlatConfig: false })) ?? usual;
  if (older.configType === "flat") {
    throw new Error(
      `ESLint ${older.version} needs an eslint.config.js, and ${path.basename(process.cwd())} has none; ` +
        "for an .eslintrc, ask the user to install the project's own ESLint",
    );
  }
  return older;
}

/** @param {any} config */
function isTyped(config) {
  const { project, projectService, programs } = config?.languageOptions?.parserOptions ?? config?.parserOptions ?? {};
  return Boolean(project || projectService || programs);
}

/**
 * Fails for a flat configuration that Node.js cannot load by itself.
 * @param {any} ESLint
 * @param {any} linter
 * @param {{overrideConfigFile?: string}} options
 */
async function hasNoTypedPart(ESLint, linter, options) {
  const parts =
    ESLint.configType === "flat"
      ? await (await import(pathToFileURL(await linter.findConfigFile()).href)).default
      : partsOfTheEslintrc(options);
  return ![...parts].flat(Infinity).some(isTyped);
}

/**
 * All that it extends, and all its overrides, whichever files those are for.
 * @param {{overrideConfigFile?: string}} options
 */
function partsOfTheEslintrc({ overrideConfigFile }) {
  const { Legacy } = require(require.resolve("@eslint/eslintrc", { paths: [fs.realpathSync(eslintFolder)] }));
  const factory = new Legacy.CascadingConfigArrayFactory({
    specificConfigPath: overrideConfigFile,
    builtInRules: new Map(),
    // ESLint's own sets of rules need no types.
    getEslintRecommendedConfig: () => ({}),
    getEslintAllConfig: () => ({}),
  });
  return factory.getConfigArrayForFile(path.resolve("any.js"));
}

/** @param {string} file */
async function lint(file) {
  const { linter, neverUsesTypes } = await (loaded ??= load());
  const text = documents.get(file) ?? fs.readFileSync(file, "utf8");
  const [result] = (await linter.isPathIgnored(file)) ? [] : await linter.lintText(text, { filePath: file });
  /** @type {(message: any, index: number) => unknown} */
  const withEdit = (it, index) => ({ ...it, edit: it.fix && index < MAX_FIXES ? editOf(it.fix, text) : null });
  return { messages: result?.messages.map(withEdit) ?? [], neverUsesTypes, missesNewFiles: !types.canResolveAgain() };
}

/**
 * @param {{range: number[], text: string}} fix Its offsets leave out a byte-order mark.
 * @param {string} text
 */
function editOf(fix, text) {
  const [start, end] = fix.range.map((offset) => {
    const lines = text.replace(/^\uFEFF/, "").slice(0, Math.max(offset, 0)).split(/\r\n?|\n/);
    return { line: lines.length - 1, character: lines[lines.length - 1].length };
  });
  return { range: { start, end }, newText: fix.text };
}

/**
 * @param {string} uri
 * @param {string} [text] Left out for a document that is closed.
 */
function setText(uri, text) {
  const file = fileURLToPath(uri);
  const saved = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
  const isAChange = (documents.get(file) ?? saved) !== (text ?? saved);
  if (text === undefined) {
    documents.delete(file);
  } else {
    documents.set(file, text);
  }
  if (isAChange) {
    types.changed(file);
  }
}

/** @type {Record<string, (params: any) => unknown>} */
const handlers = {
  initialize: () => ({ capabilities: { textDocumentSync: 1 } }),
  shutdown: () => null,
  exit: () => process.exit(0),
  "textDocument/didOpen": ({ textDocument }) => setText(textDocument.uri, textDocument.text),
  "textDocument/didChange": ({ textDocument, contentChanges }) => setText(textDocument.uri, contentChanges[0].text),
  "textDocument/didClose": ({ textDocument }) => setText(textDocument.uri),
  "workspace/didChangeWatchedFiles": ({ changes }) => {
    for (const { uri, type } of changes) {
      if (/\.([cm]?[jt]sx?|json|vue|svelte)$/.test(uri)) {
        (type === FILE_CHANGED ? types.changed : types.createdOrDeleted)(fileURLToPath(uri));
      }
    }
  },
  "eslint/lint": ({ uri }) => lint(fileURLToPath(uri)),
};

/** @typedef {{id?: number, method: string, params: any}} Message */

/** @type {Message[]} Those that have been read, and not yet answered. */
const queue = [];

/** @param {Message} message */
async function replyTo({ id, method, params }) {
  if (queue.some((it) => it.method === "$/cancelRequest" && it.params.id === id)) {
    return { error: { code: REQUEST_CANCELLED, message: "cancelled" } };
  }
  try {
    return Object.hasOwn(handlers, method)
      ? { result: (await handlers[method](params)) ?? null }
      : { error: { code: METHOD_NOT_FOUND, message: `unknown method ${method}` } };
  } catch (error) {
    // After a change that it has failed to take in, only a new process can be trusted.
    if (id === undefined) {
      throw error;
    }
    return { error: { code: REQUEST_FAILED, message: String(error) } };
  }
}

async function answerNext() {
  // Lets the input be read first, which may cancel the request.
  await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
  const message = /** @type {Message} */ (queue.shift());
  const reply = await replyTo(message);
  if (message.id !== undefined) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: message.id, ...reply });
    writeMessage(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }
}

// One message at a time, so that each answer is ordered after all changes before it.
async function serve() {
  let [input, answered] = [Buffer.alloc(0), Promise.resolve()];
  for await (const chunk of process.stdin) {
    input = Buffer.concat([input, chunk]);
    for (let header; (header = input.indexOf("\r\n\r\n")) >= 0; ) {
      const end = header + 4 + Number(/\d+/.exec(input.toString("ascii", 0, header)));
      if (input.length < end) {
        break;
      }
      queue.push(JSON.parse(input.toString("utf8", header + 4, end)));
      input = input.subarray(end);
      answered = answered.then(answerNext);
    }
  }
  process.exit(0);
}

serve();
