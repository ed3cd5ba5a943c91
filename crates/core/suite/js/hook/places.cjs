// Where in a test suite the code that runs now belongs.
"use strict";

const { jestPlace } = require("./jest.cjs");
const { vitestPlace } = require("./vitest.cjs");

/**
 * Nothing outside the runners that we know.
 * @param {any} realm
 */
function currentPlace(realm) {
  // Vitest fills in Jest's state too, but with the name of the test that started last.
  return realm.__vitest_worker__ ? vitestPlace(realm.__vitest_worker__) : jestPlace(realm);
}

module.exports = { currentPlace };
