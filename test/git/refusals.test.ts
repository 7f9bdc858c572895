import { expect, it } from "vitest";
import { refusalIn } from "../../actions/lib/git/refusals.js";

it.each([
  "fatal: unable to access 'https://git.example/a/b.git/': The requested URL returned error: 503",
  "remote: Page not found\nerror: RPC failed; HTTP 502 curl 22 The requested URL returned error: 502",
  "remote: You have exceeded a secondary rate limit.\nThe requested URL returned error: 403",
  "remote: Gitea: Internal Server Error\n! [remote rejected] (pre-receive hook declined)",
  "fatal: unable to access 'https://git.example/a/b.git/': Host not found",
  "! refs/heads/harness/local-gh013 [remote rejected] (failed to update ref)",
])("blames no setting for %j", (output) => {
  expect(refusalIn(output)).toBeNull();
});

it.each([
  ["fatal: repository 'https://git.example/a/b.git/' not found", "contents: write"],
  ["remote: Write access to repository not granted.", "contents: write"],
  ["remote: error: GH006: Protected branch update failed", "branch protection"],
  ["cannot lock ref 'refs/heads/harness/a': 'refs/heads/harness' exists; cannot create", "Rename it"],
])("names the remedy for %j", (output, remedy) => {
  expect(refusalIn(output)).toMatchObject({ code: "setting", message: expect.stringContaining(remedy) });
});
