import { expect, test } from "vitest";
import { newLease } from "../../actions/lib/run/lease.js";
import { Claim } from "../../actions/lib/state/claim.js";
import { ID, put, read, remotePlace } from "./places.js";

test("a profile that is chosen during a push stays in sight, and goes with the next push", async () => {
  const { dir, open } = await remotePlace();
  const store = open();
  const lease = newLease({ kind: "workflow", run_id: 1, attempt: 1 }, "first", new Date(), 60_000);
  await put(store, { status: "running", lease });
  const view = await store.read();
  const claim = new Claim(store, await view.run(ID), await view.queue());
  const profile = { name: "web", source: "repository" };

  await claim.save("heartbeat", 60_000, () => claim.changeNow((run) => void (run.profile = profile)));
  expect([claim.run.profile, read(dir).profile]).toEqual([profile, null]);

  await claim.save("plan", 60_000);
  expect(read(dir).profile).toEqual(profile);
});
