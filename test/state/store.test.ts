import { describe, expect, it } from "vitest";
import { Secrets } from "../../actions/lib/base/secrets.js";
import { newLease } from "../../actions/lib/run/lease.js";
import { Claim, LeaseLost } from "../../actions/lib/state/claim.js";
import { git } from "../support/repository.js";
import { aRun } from "../support/runs.js";
import { bump, ID, PLACES, put, read, remotePlace } from "./places.js";

const OWNER = { kind: "workflow", run_id: 1, attempt: 1 };

describe.each(PLACES)("the state branch in %s", (_, place) => {
  it("is created on first use, as an orphan of indented JSON, and by no read", async () => {
    const { dir, open } = await place();
    const store = open();
    expect(await (await store.read()).run(ID)).toBeNull();
    await store.write("nothing", () => {});
    expect(git(dir, "branch", "--list", "harness-state")).toBe("");

    await put(store, { status: "queued" });
    expect(git(dir, "rev-list", "--count", "harness-state")).toBe("1");
    expect(git(dir, "ls-tree", "-r", "--name-only", "harness-state")).toBe(
      `README.md\nactive.json\nruns/${ID}.json\ntally.json`,
    );
    expect(git(dir, "show", `harness-state:runs/${ID}.json`)).toMatch(/^{\n {2}"schema_version": 1,\n/);
    expect(read(dir, "active.json").runs).toMatchObject([{ issue_id: ID, status: "queued" }]);
  });

  it("loses none of the writes that race", async () => {
    const { dir, open } = await place();
    await put(open(), { attempt: 0 });
    await Promise.all(Array.from({ length: 5 }, () => open().write("bump", bump)));
    expect(read(dir).attempt).toBe(5);
  });

  it("keeps fields that it does not know, at any depth", async () => {
    const { dir, open } = await place();
    const { usage } = aRun();
    await put(open(), { from_the_future: [1], usage: { ...usage, carbon_g: 3 } });
    await open().write("bump", bump);
    expect(read(dir)).toMatchObject({ from_the_future: [1], usage: { carbon_g: 3 } });
  });

  it("stores no secret", async () => {
    const { dir, open } = await place();
    const secrets = new Secrets();
    secrets.add('key-"quoted"-123');
    await put(open(secrets), { error: 'It said key-"quoted"-123.' });
    expect(read(dir).error).toBe("It said ***.");
  });

  it("lets a superseded claim move neither state nor code", async () => {
    const { dir, open } = await place();
    const store = open();
    const leased = (claim) => ({ status: "running", lease: newLease(OWNER, claim, new Date(), 60_000) });
    await put(store, leased("first"));
    const view = await store.read();
    const claim = new Claim(store, await view.run(ID), await view.queue());
    const to = await store.mainTip();
    await claim.save("work", 60_000, (_, draft) => draft.moveBranch({ branch: "harness/one", to }));
    await put(open(), leased("second"));
    const before = git(dir, "for-each-ref");

    const late = claim.save("work", 60_000, (_, draft) => draft.moveBranch({ branch: "harness/two", to }));
    await expect(late).rejects.toThrow(LeaseLost);
    expect(before).toContain("harness/one");
    expect(git(dir, "for-each-ref")).toBe(before);
  });

  it.each([
    ["an heir saves", 1, (claim) => claim.save("work", 60_000)],
    ["an heir is about to comment", 1, (claim) => claim.confirmIfLapsed()],
    ["the earlier job wakes and saves", 0, (claim) => claim.save("work", 60_000)],
  ])("stops every other job that has or inherits a lease once %s", async (_, first, act) => {
    const { dir, open } = await place();
    await put(open(), { status: "running", lease: newLease(OWNER, "earlier", new Date(), 60_000) });
    const claims = [];
    for (const make of [(...seen) => new Claim(...seen), Claim.inherit, Claim.inherit]) {
      const store = open();
      const view = await store.read();
      claims.push(make(store, await view.run(ID), await view.queue()));
    }
    const [winner] = claims.splice(first, 1);
    await act(winner);

    for (const loser of claims) {
      await expect(loser.save("work", 60_000)).rejects.toThrow(LeaseLost);
      await expect(loser.confirm()).rejects.toThrow(LeaseLost);
    }
    await winner.save("more work", 60_000);
    expect(git(dir, "rev-list", "--count", "harness-state")).toBe("3");
  });
});

describe("a push", () => {
  it.each(["before", "after"])(
    "that is cut off %s it lands is applied once, even under a later write",
    async (moment) => {
      const { dir, open, github } = await remotePlace();
      await put(open(), { attempt: 0 });
      github.intercept = async ({ operation, when }) => {
        if (operation !== "git/push" || when !== moment) return;
        github.intercept = null;
        await open().write("another writer", bump);
        return "drop";
      };
      await open().write("bump", bump);
      expect(read(dir).attempt).toBe(2);
    },
  );

  it.each(["before", "after"])("that creates the branch and is cut off %s it lands is applied once", async (moment) => {
    const { dir, open, github } = await remotePlace();
    github.intercept = async ({ operation, when }) => {
      if (operation !== "git/push" || when !== moment) return;
      github.intercept = null;
      await open().write("another writer", bump);
      return "drop";
    };
    await open().write("bump", bump);
    expect(read(dir).attempt).toBe(2);
    expect(git(dir, "rev-list", "--count", "harness-state")).toBe("2");
  });

  it("that lands late, while it is being sent again, is applied once", async () => {
    const { dir, open, github } = await remotePlace();
    await put(open(), { attempt: 0 });
    const before = git(dir, "rev-parse", "harness-state");
    let delayed;
    github.intercept = ({ operation, when }) => {
      if (operation !== "git/push") return;
      if (when === "after" && !delayed) {
        delayed = git(dir, "rev-parse", "harness-state");
        git(dir, "update-ref", "refs/heads/harness-state", before);
        return "drop";
      }
      if (when === "before" && delayed) git(dir, "update-ref", "refs/heads/harness-state", delayed);
    };
    await open().write("bump", bump);
    expect(github.count("git/push")).toBe(3);
    expect(git(dir, "rev-parse", "harness-state")).toBe(delayed);
    expect(read(dir).attempt).toBe(1);
  });

  it.each([403, 404, 429, 502])("that meets a passing %i is sent again", async (status) => {
    const { dir, open, github } = await remotePlace();
    github.intercept = () => {
      github.intercept = null;
      return { status, message: "Not now" };
    };
    await open().write("bump", bump);
    expect(read(dir).attempt).toBe(1);
  });

  it("by a token that may not write names the permission", async () => {
    const { open, github } = await remotePlace();
    github.settings.deniedPermissions = ["contents: write"];
    await expect(put(open())).rejects.toMatchObject({
      code: "setting",
      message: expect.stringContaining("Give it `contents: write`"),
    });
  });

  it("that a ruleset rejects names the branches to exempt, and is not tried again", async () => {
    const { open, github } = await remotePlace();
    github.settings.rejectedBranches = ["harness-state"];
    await expect(put(open())).rejects.toMatchObject({
      code: "setting",
      message: expect.stringContaining("Exclude `harness-state` and `harness/**/*`"),
    });
    expect(github.count("git/push")).toBe(1);
  });
});
