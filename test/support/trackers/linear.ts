export const startLinear = () => Promise.reject(new Error("There is no stand-in yet."));
