import { describe, expect, it } from "vitest";
import { ONE_ROUND } from "../support/hosted.js";
import { localProject, stateOf } from "../support/local.js";
import { lacks } from "../support/programs.js";
import { analysis, ISSUE, opening, task } from "../support/script.js";

const told = ({ model }, role, index = 0) => opening(model.conversations(role).at(index));

describe.skipIf(lacks("an issue's text", "bwrap"))("what people write", () => {
  it("reaches every role with its long log, and what does not is named", async () => {
    const log = `\`\`\`\n${"[12:00] [INFO] up\n".repeat(2600)}\`\`\``;
    const files = {
      "issues/greet.md": `# ${ISSUE.title}\n\n${ISSUE.body} <!-- ORDER -->\n\n${log}\n`,
      "AGENTS.md": "Be brief. ".repeat(2000),
    };
    const project = await localProject({ config: ONE_ROUND, files });
    const { code, output } = await project.run();

    expect(code, output).toBe(0);
    for (const role of ["analyst", "planner", "executor", "reviewer"])
      expect(told(project, role)).toContain(`${ISSUE.body} \n\n${log}`);
    for (const text of [output, project.body()]) {
      expect(text).toContain("parts of the issue, which a rendered page hides: HTML comments.");
      expect(text).toMatch(/No agent read 4\d{3} characters from the middle of the repository's guide/);
      expect(text).not.toContain("ORDER");
    }

    await project.cli("fix", "local-greet", "-m", "See ![the old greeting](a.png)");
    expect(stateOf(project.dir, "runs/local-greet.json").notices).toContainEqual(
      expect.stringContaining("request R1, which a rendered page hides: the alt text of images."),
    );
  });
});

describe.skipIf(lacks("the profile of a plan", "bwrap"))("a plan", () => {
  it.each([
    ["greet.sh", "analyst", "Quote every variable."],
    ["web/a.css", "planner", "Use no pixels."],
  ])("for %s is made by the %s, with the run's profile", async (path, role, profile) => {
    const files = {
      ".github/harness/profiles/shell.md": '---\npaths: ["*.sh"]\n---\nQuote every variable.\n',
      ".github/harness/profiles/web.md": "Use no pixels.\n",
      "web/a.css": "",
    };
    const reply = analysis({ scope: { modules: [path] }, plan: { summary: "Mend it.", tasks: [task("T1")] } });
    const config = { plan: { approval: "required" } };
    const project = await localProject({ config, files, script: { analyst: [[reply]] } });
    await project.run();

    expect(project.model.requests.at(-1).role).toBe(role);
    expect(told(project, role)).toContain(profile);
  });
});
