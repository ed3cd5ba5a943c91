// Jest runs this only under NODE_OPTIONS=--experimental-vm-modules.
import { test } from "@jest/globals";

import get from "./get.cjs";

test("a module", () => get(1), 300_000);
