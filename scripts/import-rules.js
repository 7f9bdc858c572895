import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";

/** The folders of actions/lib, from the top down. Entry points are above them all. */
const LAYERS = [
  "admin",
  "pipeline",
  "features",
  "runtime",
  "evidence",
  "agent",
  "model",
  "workspace",
  "trackers",
  "report",
  "state",
  "config",
  "git",
  "run",
  "base",
];
const LIB = join(import.meta.dirname, "..", "actions", "lib");

const layerOf = (file) => LAYERS.indexOf(relative(LIB, file).split(sep)[0]);

/** Types and dynamic imports count too: a reader has to follow them just the same. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName, pos }) => ({ target: join(dirname(file), fileName.replace(/\.js$/, ".ts")), pos }));
}

const importsOnDisk = new Map();

function targetsOf(file) {
  if (!importsOnDisk.has(file))
    importsOnDisk.set(file, existsSync(file) ? importsIn(file, readFileSync(file, "utf8")) : []);
  return importsOnDisk.get(file).map(({ target }) => target);
}

/** The shortest chain of imports from one file to another, or undefined. */
function chainOf(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    for (const next of targetsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
}

export const importsPointDown = {
  create: (context) => ({
    Program(node) {
      const { filename, sourceCode } = context;
      if (filename.startsWith(LIB + sep) && layerOf(filename) < 0)
        context.report({ node, message: "Put this file in a layer, or add its folder to scripts/import-rules.js." });
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const loc = sourceCode.getLocFromIndex(pos);
        if (layerOf(target) < layerOf(filename)) {
          context.report({ loc, message: `This import points up. The layers are: ${LAYERS.join(", ")}.` });
          continue;
        }
        const circle = chainOf(target, filename)?.map((file) => relative(LIB, file));
        if (circle) context.report({ loc, message: `This import makes a circle: ${circle.join(" -> ")}.` });
      }
    },
  }),
};
