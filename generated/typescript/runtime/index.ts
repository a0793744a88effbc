// What generated code imports. What a user imports is in public.ts.
export { createClient } from './client.js';
export type { Manifest } from './manifest.js';
