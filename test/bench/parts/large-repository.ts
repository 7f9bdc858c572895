/**
 * One whole scripted run (`harness run`: a task, its checks and three reviews, sandbox on) on a repository of 5,000
 * files and on one of 50,000, beside git's own checkout of the same commit into an empty folder. The model and the
 * commands answer at once, so all of the run's time is overhead.
 */
import { execFileSync } from "node:child_process";
import { localProject } from "../../support/local.js";
import { git, tempDir } from "../../support/repository.js";
import { medians, timed } from "../timing.js";

const [SMALL, LARGE] = [5000, 50_000];
const FILES_A_FOLDER = 25;
const MOST_CHECKOUTS = 3;

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** Commits distinct source files of about 500 bytes, three folders deep. */
function addFiles(dir, count) {
  const files = Array.from({ length: count }, (_, number) => {
    const folder = Math.floor(number / FILES_A_FOLDER);
    const path = `packages/p${Math.floor(folder / FILES_A_FOLDER)}/m${folder}/f${number}.js`;
    const lines = Array.from({ length: 16 }, (_, line) => `export const v${line} = ${number * 16 + line} * 7;\n`);
    return `M 100644 inline ${path}\n${data(lines.join(""))}`;
  });
  const head = `commit refs/heads/main\ncommitter M <m@example.com> 0 +0000\n${data("Grow")}from refs/heads/main^0\n`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: dir, input: head + files.join("") });
  git(dir, "reset", "--quiet", "--hard");
}

function timeCheckout(dir) {
  const clone = tempDir();
  git(dir, "clone", "--quiet", "--shared", "--no-checkout", ".", clone);
  return timed(() => git(clone, "checkout", "--quiet", "main"));
}

async function measure(count) {
  const project = await localProject();
  addFiles(project.dir, count);
  const { checkout } = await medians({ checkout: () => timeCheckout(project.dir) }, 3);
  // The yardstick's files would otherwise reach the disk during the run.
  execFileSync("sync");
  let ended;
  const run = await timed(async () => (ended = await project.cli("run", "issues/greet.md")));
  if (ended.code !== 0) throw new Error(`The run on ${count} files did not succeed:\n${ended.output}`);
  return { checkout, run };
}

export default async function largeRepository() {
  const [small, large] = [await measure(SMALL), await measure(LARGE)];
  const growth = (name) => large[name] / small[name];
  const microsecondsAFile = (name) => ((large[name] - small[name]) * 1000) / (LARGE - SMALL);
  const seconds = (name) => `${(small[name] / 1000).toFixed(2)} s, then ${(large[name] / 1000).toFixed(2)} s`;
  const checkouts = microsecondsAFile("run") / microsecondsAFile("checkout");
  return [
    { name: "git checkout, ten times the files", value: growth("checkout"), unit: "times", note: seconds("checkout") },
    {
      name: "a whole run, ten times the files",
      value: growth("run"),
      unit: "times",
      target: "at most git's",
      holds: growth("run") <= growth("checkout"),
      note: seconds("run"),
    },
    {
      name: "each added file, in checkouts of that file",
      value: checkouts,
      unit: "times",
      target: `at most ${MOST_CHECKOUTS}`,
      holds: checkouts <= MOST_CHECKOUTS,
      note: `${microsecondsAFile("run").toFixed(0)} µs, against ${microsecondsAFile("checkout").toFixed(0)} µs`,
    },
  ];
}
