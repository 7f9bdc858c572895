import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure, messageOf } from "../../base/failure.js";
import { remove } from "../../workspace/folders.js";
import { trialSchema, type Arm, type EvalTrial } from "./score.js";
import type { EvalTask } from "./task.js";

async function writeAtomically(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await writeFile(draft, text, { flush: true });
  await rename(draft, path);
}

/** The folder of one config's results: a file for each task and arm, the report and the predictions. */
export class Results {
  private constructor(readonly dir: string) {}

  static async open(dir: string): Promise<Results> {
    try {
      await mkdir(join(dir, "tasks"), { recursive: true });
      await writeFile(join(dir, ".gitignore"), "*\n");
    } catch (error) {
      throw new Failure(
        "config",
        `Could not write results in ${dir}. Name another folder with --out. (${messageOf(error)})`,
      );
    }
    return new Results(dir);
  }

  /** Null when no result is stored, or the task has changed since it was stored. */
  async read(task: EvalTask, arm: Arm): Promise<EvalTrial | null> {
    const path = this.pathOf(task.id, arm);
    try {
      const trial = trialSchema.parse(JSON.parse(await readFile(path, "utf8")));
      return trial.task_digest === task.digest ? trial : null;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return null;
      throw new Failure("config", `${path} cannot be read as a result. Delete it, and that task is run again.`);
    }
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

  /** The text that `write` last stored under this name, or an empty string. */
  async written(name: string): Promise<string> {
    return existsSync(join(this.dir, name)) ? readFile(join(this.dir, name), "utf8") : "";
  }

  async write(name: string, text: string): Promise<string> {
    await writeAtomically(join(this.dir, name), text);
    return join(this.dir, name);
  }

  private pathOf(task: string, arm: Arm): string {
    return join(this.dir, "tasks", task, `${arm}.json`);
  }
}
