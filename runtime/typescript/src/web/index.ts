// What the generated `fetch` entry imports. Nothing can be loaded later there, so the parsers come with it.
import '../parsers.js';

export { factories, withEveryServer } from '../assembly.js';
