import { Failure } from "../../base/failure.js";
import type { OpenService } from "../external/service.js";

export const openTapd: OpenService<"tapd"> = () => {
  throw new Failure("config", "This build cannot reach Tapd yet.");
};
