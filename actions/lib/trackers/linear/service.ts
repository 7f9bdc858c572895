import { Failure } from "../../base/failure.js";
import type { OpenService } from "../external/service.js";

export const openLinear: OpenService<"linear"> = () => {
  throw new Failure("config", "This build cannot reach Linear yet.");
};
