// A plugin for tsserver. It loads no project for a file outside the server's root.
//
// Such a file is opened only to show another text of it to the projects that import it. Its own project has
// another server, and loading it here too would cost seconds and hundreds of megabytes.
"use strict";

let isInstalled = false;

module.exports = () => ({
  /** @param {{project: any, languageService: any}} info */
  create({ project: { projectService }, languageService }) {
    // The method is internal to TypeScript. Without it, nothing changes.
    const find = projectService.getConfigFileNameForFile?.bind(projectService);
    if (find && !isInstalled) {
      isInstalled = true;
      const root = projectService.toPath(process.cwd()).replace(/\/?$/, "/");
      /** @type {(file: {fileName: string}, ...rest: unknown[]) => string | undefined} */
      projectService.getConfigFileNameForFile = (file, ...rest) =>
        projectService.toPath(file.fileName).startsWith(root) ? find(file, ...rest) : undefined;
    }
    return languageService;
  },
});
