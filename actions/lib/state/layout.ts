export const QUEUE_PATH = "active.json";

export const runPath = (id: string) => `runs/${id}.json`;

export const archivePath = (month: string, id: string) => `archive/${month}/${id}.json`;
