import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refuse } from "../../demo/options.js";
import { readOptions } from "./options.js";
import { fixtureProblem, outcomeOf, runTrial } from "./trial.js";

function show(results) {
  const columns = Object.keys(results[0]).filter((key) => key !== "issue" && key !== "error");
  console.table(Object.fromEntries(results.map((result) => [result.issue, result])), columns);
  for (const { issue, error } of results) if (error) console.log(`${issue}: ${error}`);
}

const { issues, config, cli, json } = readOptions();
const root = mkdtempSync(join(tmpdir(), "harness-real-model-"));
const configFile = join(root, "harness.yml");
writeFileSync(configFile, JSON.stringify(config, null, 2));

for (const issue of issues) {
  const problem = fixtureProblem(issue, root);
  if (problem) refuse(problem);
}

console.error(`The repositories are kept in ${root}. In one, \`harness trace local-ISSUE\` shows its rounds.`);
const results = [];
for (const issue of issues) {
  const result = await runTrial(issue, { root, cli, configFile });
  if (!result) refuse(`Harness did not start ${issue.name}. Mend what it says above.`);
  results.push({ outcome: outcomeOf(result), ...result });
}

if (json) console.log(JSON.stringify(results, null, 2));
else show(results);
process.exitCode = results.every(({ outcome }) => outcome === "solved") ? 0 : 1;
