import { cmake } from "./cmake.js";
import { go } from "./go.js";
import { gradle } from "./gradle.js";
import { make } from "./make.js";
import { maven } from "./maven.js";
import { node } from "./node.js";
import { python } from "./python.js";
import { rust } from "./rust.js";

export const ECOSYSTEMS = [node, python, go, rust, maven, gradle, cmake, make];
