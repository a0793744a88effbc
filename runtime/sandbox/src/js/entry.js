/** Decides whether to call the function that a script gives as its result, and says so when it does not. */
import { loop, markedText, note } from './main.js';

/**
 * What `worker/script/entry.rs` found. Functions are known by their numbers.
 * @typedef {object} Entry
 * @property {number} functionCount
 * @property {number[]} asyncFunctions
 * @property {number[]} innerFunctions
 * @property {number | null} unshared
 * @property {boolean} isGuess
 * @property {[name: string, number: number | null][]} passedOver
 */

/** How a function notes that it has run. The printer writes the number 1000 as `1e3`. */
const MARK = /\$toolbind\$ran\[([\de]+)\] = 1(?:, |;\s*)/g;

/** @param {string} text */
export const withoutMarks = (text) => text.replace(MARK, '');

/**
 * The number of a function that is written in the script. Those inside it have higher ones.
 * @param {Function} candidate @returns {number | undefined}
 */
function numberOf(candidate) {
  const numbers = Array.from(markedText(candidate).matchAll(MARK), (mark) => Number(mark[1]));
  return numbers.sort((a, b) => a - b)[0];
}

/** @param {'afterJobs' | 'afterWork'} moment @returns {Promise<void>} */
const until = (moment) =>
  new Promise((resolve) => {
    loop[moment] = resolve;
  });

/**
 * Calls the function, unless that could repeat the script's work or add to it unasked.
 * @param {Function} candidate @param {Entry} entry @param {Uint8Array} ran
 * @param {unknown} lastValue The script's last expression, if the function is its default export.
 */
export async function enter(candidate, entry, ran, lastValue) {
  const number = numberOf(candidate);
  const isShared = number !== entry.unshared;
  // A timer, or code that waits for a call, may yet run a function that it can reach.
  if (isShared) await until('afterWork');
  else if (entry.isGuess) await until('afterJobs');

  const hasRun = number !== undefined && ran[number] === 1 && !entry.innerFunctions.includes(number);
  const reason = hasRun ? 'the script has already run it' : doubtAbout(candidate, number, entry, ran);
  if (reason === undefined) return candidate();
  const result = typeof lastValue === 'function' ? undefined : await lastValue;
  if (!hasRun || (result === undefined && !loop.hasPrinted)) {
    noteNotCalled(candidate.name ? `\`${candidate.name}\`` : 'the function in the result', reason);
  }
  return result;
}

/**
 * Why not to call a function that is not known to have run.
 * @param {Function} candidate @param {number | undefined} number @param {Entry} entry @param {Uint8Array} ran
 * @returns {string | undefined}
 */
function doubtAbout(candidate, number, entry, ran) {
  const hasWorked = loop.hasWaited || loop.hasPrinted || entry.asyncFunctions.some((each) => ran[each]);
  if (entry.isGuess && hasWorked) return 'the script started work of its own';
  // A tool's function, or one from `bind`, does not note its runs.
  if (number === undefined) return loop.hasWaited ? 'the script may have already run it' : undefined;
  if (ran[number]) return 'the script has run it, or another function made from the same code';
  if (number === entry.unshared) return undefined;
  // As in `ids.forEach(remove)`, when there are no ids.
  if (candidate.length > 0) return 'it takes arguments, and the script uses it';
  const hasUnrefTimer = Number.isFinite(loop.timers?.nextDelay());
  return hasUnrefTimer ? 'a timer may yet run it' : undefined;
}

/**
 * Explains a script that gave no result, if a function in it was perhaps meant to be called.
 * @param {Entry} entry @param {Uint8Array} ran
 */
export function notePassedOver({ passedOver }, ran) {
  loop.afterWork = () => {
    const hasIdleMain = passedOver.some(([name, number]) => name === 'main' && number !== null && !ran[number]);
    if (loop.hasPrinted && !hasIdleMain) return;
    const names = passedOver.map(([name]) => `\`${name}\``).join(', ');
    noteNotCalled(names, 'the script runs code of its own or has no clear entry');
  };
}

/** @param {string} what @param {string} reason */
function noteNotCalled(what, reason) {
  note(`toolbind did not call ${what}, since ${reason}; for a result, \`return\` what the script's own call gives`);
}
