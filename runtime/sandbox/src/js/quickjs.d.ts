/** What QuickJS has beyond TypeScript's library of the language. */
declare const performance: { now(): number };
