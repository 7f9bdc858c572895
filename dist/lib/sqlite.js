export default async () => (await import("./sqlite.cjs")).default();
