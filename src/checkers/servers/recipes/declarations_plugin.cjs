// A plugin for tsserver. Its one request gives a file's declarations, as `tsc --declaration` would write them.
"use strict";

const COMMAND = "aftercheck:declarations";
let isRegistered = false;

/**
 * Nothing, where they might not show a change that another file can notice.
 * @param {any} program
 * @param {string} file
 * @returns {string | undefined}
 */
function declarations(program, file) {
  const options = program.getCompilerOptions();
  const source = program.getSourceFile(file);
  // Another project may read the same source with `strictNullChecks`, and infer more.
  const isStrict = options.strictNullChecks ?? options.strict;
  if (!source || !isStrict || options.outFile || (options.stripInternal && source.text.includes("@internal"))) {
    return undefined;
  }
  let emitted;
  /** @type {(name: string, text: string) => void} */
  const keep = (name, text) => {
    if (/\.d\.[cm]?ts$/.test(name)) emitted = text;
  };
  // The last argument overrides `noEmit`, as `tsc --incremental` does to compare a file with its last state.
  const { diagnostics } = program.emit(source, keep, undefined, true, undefined, true);
  return diagnostics.length === 0 ? emitted : undefined;
}

/** @param {{typescript: any}} modules */
module.exports = ({ typescript }) => ({
  /** @param {{session: any, project: any, languageService: any}} info */
  create({ session, project: { projectService }, languageService }) {
    if (session && !isRegistered) {
      isRegistered = true;
      session.addProtocolHandler(COMMAND, (/** @type {{arguments: {file: string}}} */ request) => {
        const file = typescript.server.toNormalizedPath(request.arguments.file);
        const project = projectService.getDefaultProjectForFile(file, true);
        const isConfigured = project?.projectKind === typescript.server.ProjectKind.Configured;
        const text = isConfigured ? declarations(project.getLanguageService().getProgram(), file) : undefined;
        return { response: { text }, responseRequired: true };
      });
    }
    return languageService;
  },
});
