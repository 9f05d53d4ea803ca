// A plugin for tsserver. It loads no project for a file of the workspace that lies outside the server's root.
//
// Such a file is opened only to show another text of it to the projects that import it. Its own project has
// another server, and loading it here too would cost seconds and hundreds of megabytes.
"use strict";

/** @type {string[]} */
const [root, workspace] = JSON.parse(process.env.AFTERCHECK_ROOT_AND_WORKSPACE ?? "[]");
let isInstalled = false;

module.exports = () => ({
  /** @param {{project: any, languageService: any}} info */
  create({ project: { projectService }, languageService }) {
    // The method is internal to TypeScript. Without it, nothing changes.
    const find = projectService.getConfigFileNameForFile?.bind(projectService);
    if (find && root && workspace && !isInstalled) {
      isInstalled = true;
      /** @type {(file: string, folder: string) => boolean} */
      const isIn = (file, folder) =>
        projectService.toPath(file).startsWith(projectService.toPath(folder).replace(/\/?$/, "/"));
      /** @type {(file: {fileName: string}, ...rest: unknown[]) => string | undefined} */
      projectService.getConfigFileNameForFile = (file, ...rest) =>
        isIn(file.fileName, workspace) && !isIn(file.fileName, root) ? undefined : find(file, ...rest);
    }
    return languageService;
  },
});
