import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "tests/order/scripts/"] },
  js.configs.recommended,
  { ignores: ["api/web/**", "api/steps/node/**", "api/script/runtime/**"], languageOptions: { globals: globals.node } },
  { files: ["api/web/**", "tests/e2e/page/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/bench/**"], languageOptions: { globals: { Bun: "readonly", Deno: "readonly" } } },
  // These run in the engine, which has none of Node's globals until they make them.
  { files: ["api/script/runtime/**"], languageOptions: { globals: { host: "readonly" } } },
  {
    // These fragments are pasted into one script, so each uses names that another declares.
    // tsc sees them together, and finds a name that none declares.
    files: ["api/steps/node/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
