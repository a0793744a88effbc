// What generated code for Node imports. What a user imports is in public.ts.
import './node/install.js';

export { factories, withEveryServer } from './assembly.js';
export { createClient } from './client.js';
export type { Manifest } from './manifest.js';
