import { parse } from "smol-toml";
import type { Project } from "../project.js";

/** A TOML file's values, by dotted path. */
export class Pyproject {
  private constructor(private readonly root: unknown) {}

  static async of(project: Project, path = "pyproject.toml"): Promise<Pyproject> {
    const text = await project.read(path);
    try {
      return new Pyproject(parse(text));
    } catch {
      // The package manager reports a broken manifest better, and to the agent who can mend it.
      return new Pyproject({ project: {} });
    }
  }

  get(path: string): unknown {
    return path.split(".").reduce((table, key) => (table as Record<string, unknown> | undefined)?.[key], this.root);
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  within(path: string): Pyproject {
    return new Pyproject(this.get(path));
  }
}
