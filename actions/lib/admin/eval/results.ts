import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { Failure, messageOf } from "../../base/failure.js";
import { remove } from "../../workspace/folders.js";
import { ARMS, trialSchema, type Arm, type EvalTrial } from "./score.js";
import { TASK_ID, type EvalTask } from "./task.js";

export async function writeAtomically(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, path);
}

/** Null when there is no such file. */
export async function readStored<T>(path: string, schema: z.ZodType<T>): Promise<T | null> {
  try {
    return schema.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
    throw new Failure("config", `${path} cannot be read as a result. Delete it, and that task is run again.`);
  }
}

/** Makes a folder that git ignores, with `inner` inside it. */
export async function makeFolder(dir: string, inner = ""): Promise<void> {
  try {
    await mkdir(join(dir, inner), { recursive: true });
    await writeFile(join(dir, ".gitignore"), "*\n");
  } catch (error) {
    const advice = "Name another folder with --out.";
    throw new Failure("config", `Could not write results in ${dir}. ${advice} (${messageOf(error)})`);
  }
}

/** The folder of one config's results: a file for each task and arm, the report and the predictions. */
export class Results {
  private constructor(readonly dir: string) {}

  static async open(dir: string): Promise<Results> {
    await makeFolder(dir, "tasks");
    return new Results(dir);
  }

  /** Null when no result is stored, or the task has changed since it was stored. */
  async read(task: EvalTask, arm: Arm): Promise<EvalTrial | null> {
    const trial = await readStored(this.pathOf(task.id, arm), trialSchema);
    return trial?.task_digest === task.digest ? trial : null;
  }

  /** The results of every command so far, but for those of the `tasks` that have changed since. */
  async all(tasks: EvalTask[]): Promise<EvalTrial[]> {
    const digests = new Map(tasks.map(({ id, digest }) => [id, digest]));
    const trials: EvalTrial[] = [];
    for (const id of (await readdir(join(this.dir, "tasks"))).filter((name) => TASK_ID.test(name)).sort()) {
      for (const arm of ARMS) {
        const trial = await readStored(this.pathOf(id, arm), trialSchema);
        if (trial && trial.task_digest === (digests.get(id) ?? trial.task_digest)) trials.push(trial);
      }
    }
    return trials;
  }

  save(trial: EvalTrial): Promise<void> {
    return writeAtomically(this.pathOf(trial.task, trial.arm), `${JSON.stringify(trial, null, 2)}\n`);
  }

  /** An empty folder for one trial's repository, in place of any earlier one. */
  async folderFor(task: EvalTask, arm: Arm): Promise<string> {
    const folder = join(this.dir, "tasks", task.id);
    await mkdir(folder, { recursive: true });
    for (const name of await readdir(folder)) if (name.startsWith(`${arm}-`)) await remove(join(folder, name));
    return mkdtemp(join(folder, `${arm}-`));
  }

  async write(name: string, text: string): Promise<string> {
    await writeAtomically(join(this.dir, name), text);
    return join(this.dir, name);
  }

  private pathOf(task: string, arm: Arm): string {
    return join(this.dir, "tasks", task, `${arm}.json`);
  }
}
