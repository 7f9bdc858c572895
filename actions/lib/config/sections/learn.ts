import { section } from "../types.js";

export const learnSection = section({});
