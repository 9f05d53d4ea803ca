// Keeps the project's ESLint loaded. For each line of input, lints that file and prints one line.
const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

async function main() {
  const { ESLint } = createRequire(`${process.cwd()}/`)("eslint");
  const eslint = new ESLint();
  for await (const file of createInterface({ input: process.stdin })) {
    await eslint.lintFiles([file]);
    console.log("done");
  }
}

main();
