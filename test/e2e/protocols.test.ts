import { describe, expect, it } from "vitest";
import { localProject } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { MENDED, report, shell, write } from "../support/script.js";
import { STRICT_KEY, strictProvider } from "../support/strict-provider.js";

const env = { STRICT_KEY };
const NAMES = ["claude", "openai", "gemini"];
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

describe.skipIf(lacks("the protocols", "bwrap"))("a strict provider", () => {
  it.each(NAMES)(
    "like %s passes the doctor, and carries a run in which the conversation is shortened",
    async (name) => {
      const noise = Array.from({ length: 6 }, (_, turn) => together(shell(`seq ${turn} 2500`), shell(`echo ${turn}`)));
      const provider = await strictProvider(name, { executor: [[...noise, write("greet.sh", MENDED), report()]] });
      const role = { ...provider.settings, context_tokens: 20_000, max_tokens: 2000 };
      const project = await localProject({
        env,
        config: { agents: { planner: role, executor: role, reviewer: { ...role, min_iterations: 1 } } },
      });
      const { code, output, run } = await project.run();

      expect([code, provider.refusals], output).toEqual([0, []]);
      expect(JSON.stringify(provider.bodies)).toContain("Older messages were dropped");
      expect(run.usage).toMatchObject({ calls: provider.bodies.length, unpriced_tokens: 0 });
      expect((await project.cli("doctor")).stdout).toContain("called a tool, and took its result");
    },
  );

  it.each(NAMES)("like %s takes over a conversation that another model began", async (name) => {
    const provider = await strictProvider(name, { executor: () => [report(), shell("true"), report()] });
    const begun = { ...write("greet.sh", MENDED), reasoning: "Mine alone." };
    const project = await localProject({
      env,
      script: { executor: [[begun, { status: 503 }]] },
      config: { agents: { executor: { fallback: provider.settings }, reviewer: { min_iterations: 1 } } },
    });
    const { code, output } = await project.run();

    expect([code, provider.refusals, provider.bodies.length], output).toEqual([0, [], 2]);
    expect(JSON.stringify(provider.bodies)).not.toContain("Mine alone.");
  });
});
