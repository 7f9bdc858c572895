import { Failure } from "../../base/failure.js";
import type { OpenService } from "../external/service.js";

export const openJira: OpenService<"jira"> = () => {
  throw new Failure("config", "This build cannot reach Jira yet.");
};
