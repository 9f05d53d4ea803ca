// Keeps the types that typescript-eslint has loaded up to date. By itself, it reads a file again only
// when it parses that, and never learns that one was created or deleted: it gives TypeScript watchers
// that do nothing. So it gets a TypeScript whose watchers are called from here.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const FileEvent = { Created: 0, Changed: 1, Deleted: 2 };

/** @typedef {Map<string, Set<{name: string, callback: Function}>>} Watchers */

/** @type {Watchers} */
const fileWatchers = new Map();
/** @type {Watchers} */
const folderWatchers = new Map();
/** @type {any[]} TypeScript's `ProjectService`, for `parserOptions.projectService`. */
const services = [];
/** @type {any[]} Its watch programs, for `parserOptions.project`. */
const watches = [];

/**
 * Call it before typescript-eslint is loaded.
 * @param {Map<string, string>} documents The texts to read in place of the disk's.
 */
function install(documents) {
  const original = Module.prototype.require;
  /** @this {Module} @param {string} name */
  function patched(name) {
    const loaded = original.call(this, name);
    const isWanted =
      ["typescript", "typescript/lib/tsserverlibrary"].includes(name) &&
      /@typescript-eslint[\\/](typescript-estree|project-service)[\\/]/.test(this.filename);
    return isWanted ? observed(loaded, documents) : loaded;
  }
  Module.prototype.require = /** @type {any} */ (patched);
}

/**
 * @param {any} ts
 * @param {Map<string, string>} documents
 */
function observed(ts, documents) {
  /** @param {string} file */
  function readFile(file) {
    return documents.get(path.resolve(file)) ?? ts.sys.readFile(file);
  }
  /** @param {any} host */
  function createWatchProgram(host) {
    watches.push(ts.createWatchProgram(withOurWatchers(host)));
    return watches.at(-1);
  }
  /** @param {any} options */
  function ProjectService(options) {
    // With no timer, a project is updated only when one of its files is linted.
    const host = withOurWatchers({ ...options.host, setTimeout: () => undefined });
    services.push(new ts.server.ProjectService({ ...options, host }));
    return services.at(-1);
  }
  return { ...ts, sys: { ...ts.sys, readFile }, createWatchProgram, server: { ...ts.server, ProjectService } };
}

/** @param {any} host */
function withOurWatchers(host) {
  host.watchFile = recording(fileWatchers, host.watchFile);
  host.watchDirectory = recording(folderWatchers, host.watchDirectory);
  return host;
}

/**
 * @param {Watchers} watchers
 * @param {Function} watch
 */
function recording(watchers, watch) {
  return (/** @type {string} */ name, /** @type {Function} */ callback) => {
    const [ours, theirs] = [{ name, callback }, watch(name, callback)];
    const all = watchers.get(keyOf(name)) ?? new Set();
    watchers.set(keyOf(name), all.add(ours));
    return { close: () => (all.delete(ours), theirs.close()) };
  };
}

/**
 * TypeScript may have changed a path's slashes and its case.
 * @param {string} file
 */
function keyOf(file) {
  return path.resolve(file).toLowerCase();
}

/**
 * @param {Watchers} watchers
 * @param {string} name
 * @param {number} [event]
 */
function call(watchers, name, event) {
  [...(watchers.get(keyOf(name)) ?? [])].forEach((it) => it.callback(it.name, event));
}

/** @param {string} file */
function changed(file) {
  for (const service of services.filter((it) => it.getScriptInfo(file)?.isScriptOpen())) {
    const text = service.host.readFile(file);
    if (text === undefined) {
      service.closeClientFile(file);
    } else {
      service.getScriptInfo(file).open(text);
    }
  }
  call(fileWatchers, file, fs.existsSync(file) ? FileEvent.Changed : FileEvent.Deleted);
}

/** @param {string} file */
function createdOrDeleted(file) {
  if (fs.existsSync(file)) {
    call(fileWatchers, file, FileEvent.Created);
  }
  changed(file);
  // A watcher that is given its own folder lists that again.
  for (let folder = file; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    call(folderWatchers, path.dirname(folder));
  }
  // Near the file system's root, as in `/app/src`, TypeScript does not watch for a missing import to appear.
  resolutionCaches().forEach((it) => it?.onChangesAffectModuleResolution?.());
  projects().forEach((it) => it.markAsDirty());
}

function projects() {
  return services.flatMap((it) => [...it.configuredProjects.values(), ...it.inferredProjects]);
}

function resolutionCaches() {
  return [...projects().map((it) => it.resolutionCache), ...watches.map((it) => it.getResolutionCache?.())];
}

/** Whether `createdOrDeleted` has its full effect. The caches are internal, and older releases hide them. */
function canResolveAgain() {
  return resolutionCaches().every((it) => it?.onChangesAffectModuleResolution);
}

module.exports = { install, changed, createdOrDeleted, canResolveAgain };
