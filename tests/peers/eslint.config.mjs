import js from "@eslint/js";

// `no-undef` is off because the type checker, which knows the browser's globals, reports undefined names.
export default [js.configs.recommended, { rules: { "no-undef": "off", "no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } }];
