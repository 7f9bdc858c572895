export const startJira = () => Promise.reject(new Error("There is no stand-in yet."));
