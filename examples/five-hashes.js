// The pool has four threads, so the fifth hash waits for one. See its `pool wait`.
const { pbkdf2 } = require("node:crypto");

for (const user of ["a", "b", "c", "d", "e"]) {
  pbkdf2("password", user, 50_000, 32, "sha512", () => console.log("hashed", user));
}
