export const startTapd = () => Promise.reject(new Error("There is no stand-in yet."));
