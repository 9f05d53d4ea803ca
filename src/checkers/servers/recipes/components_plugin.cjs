// A plugin for tsserver. It gives each project the plugins of the web frameworks that are installed for it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

// The first two are built on Volar, which serves a project only once.
const PLUGINS = { vue: "@vue/typescript-plugin", astro: "@astrojs/ts-plugin", svelte: "typescript-svelte-plugin" };
const folders = JSON.parse(process.env.AFTERCHECK_PLUGIN_FOLDERS ?? "[]").filter(Boolean);

/** @type {Map<string, any>} By framework. */
const loaded = new Map();
/** @type {WeakMap<object, string[]>} The frameworks that serve each project. */
const served = new WeakMap();
/** @type {Record<string, string>} The texts that stand for components on disk. */
let drafts = {};
let isRegistered = false;

/**
 * @param {string} name
 * @param {string} folder
 * @returns {boolean}
 */
function isInstalled(name, folder) {
  const above = path.dirname(folder);
  return fs.existsSync(path.join(folder, "node_modules", name)) || (above !== folder && isInstalled(name, above));
}

/**
 * @param {string} framework
 * @param {string} name
 * @param {string} folder
 * @param {unknown} modules
 */
function load(framework, name, folder, modules) {
  // pnpm does not show a project the Vue that its Nuxt brings.
  const isUsed = isInstalled(framework, folder) || (framework === "vue" && isInstalled("nuxt", folder));
  const paths = [folder, ...folders].filter((it) => isInstalled(name, it));
  if (!isUsed || paths.length === 0) {
    return undefined;
  }
  if (!loaded.has(framework)) {
    loaded.set(framework, require(require.resolve(name, { paths }))(modules));
  }
  return loaded.get(framework);
}

/**
 * @param {any} session
 * @param {any} service
 * @param {any} typescript
 */
function register(session, service, typescript) {
  const normalized = typescript.server.toNormalizedPath;
  // Svelte's plugin translates a component as it is read, so an open document would bypass it.
  const readFile = service.host.readFile.bind(service.host);
  service.host.readFile = (/** @type {string} */ file) => drafts[file] ?? readFile(file);
  session.addProtocolHandler("aftercheck:drafts", (/** @type {{arguments: Record<string, string>}} */ request) => {
    const earlier = Object.keys(drafts);
    drafts = Object.fromEntries(Object.entries(request.arguments).map(([file, text]) => [normalized(file), text]));
    for (const file of new Set([...earlier, ...Object.keys(drafts)])) {
      service.getScriptInfo(file)?.reloadFromFile();
    }
    return { response: {}, responseRequired: true };
  });
  session.addProtocolHandler("aftercheck:frameworks", (/** @type {{arguments: {file: string}}} */ request) => {
    const project = service.getDefaultProjectForFile(normalized(request.arguments.file), true);
    return { response: served.get(project) ?? [], responseRequired: true };
  });
}

/** @param {{typescript: any}} modules */
module.exports = (modules) => ({
  /** @param {{session: any, project: any, languageService: any}} info */
  create(info) {
    const { session, project } = info;
    if (session && !isRegistered) {
      isRegistered = true;
      register(session, project.projectService, modules.typescript);
    }
    let { languageService } = info;
    /** @type {string[]} */
    const frameworks = [];
    for (const [framework, name] of Object.entries(PLUGINS)) {
      const isTaken = framework === "astro" && frameworks.includes("vue");
      const plugin = isTaken ? undefined : load(framework, name, project.getCurrentDirectory(), modules);
      if (plugin) {
        languageService = plugin.create({ ...info, languageService, config: { assumeIsSvelteProject: true } });
        frameworks.push(framework);
      }
    }
    served.set(project, frameworks);
    return languageService;
  },
  /** @type {(project: object, updateLevel: number) => string[]} */
  getExternalFiles: (project, updateLevel) =>
    (served.get(project) ?? []).flatMap((it) => loaded.get(it).getExternalFiles?.(project, updateLevel) ?? []),
});
