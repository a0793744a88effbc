/**
 * If a script's result is a function, such as an uncalled `main`, decides whether to call it. If not, a note says why.
 */
import { boundTargets, loop, markedText, note } from './main.js';

/**
 * What `worker/script/entry.rs` found. Functions are known by their numbers.
 * @typedef {object} Entry
 * @property {number} functionCount
 * @property {number[]} asyncFunctions
 * @property {number[]} innerFunctions
 * @property {number[]} countedFunctions
 * @property {[wrapper: number, calledName: string, called: number][]} wrappers
 * @property {number | null} main
 * @property {number | null} unshared
 * @property {boolean} isOnlyDeclared
 * @property {[name: string, number: number | null][]} passedOver
 */

/**
 * Matches the mark: the code that `entry.rs` adds to each function to record that it ran. A function's number may be
 * printed as `1e3`.
 */
const MARK = /\$toolbind\$ran\[([\de]+)\] = (?:1|\+\+\$toolbind\$runs\d+)(?:, |;\s*)/g;
const COUNTER = /let \$toolbind\$runs\d+ = 0;\s*/g;

const HAS_RUN = 'the script has already run it';

/** @param {string} text */
export const withoutMarks = (text) => text.replace(MARK, '').replace(COUNTER, '');

/**
 * Reads a function's number from its mark; undefined if the script did not define it. Nested functions have higher
 * numbers, so the lowest is its own.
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
 * Calls the function, unless that could repeat work that the script has done, or do work that it did not ask for.
 * @param {Function} candidate @param {Entry} entry @param {number[]} ran
 * @param {unknown} lastValue The script's last expression, if the function is its default export.
 */
export async function callEntry(candidate, entry, ran, lastValue) {
  const number = numberOf(boundTargets.get(candidate) ?? candidate);
  const isShared = number !== entry.unshared;
  // If other code can reach the function, wait for all timers and calls first, since one of them may run it.
  if (isShared) await until('afterWork');
  else if (entry.isOnlyDeclared) await until('afterJobs');

  let reason = reasonNotToCall(candidate, number, entry, ran);
  if (reason === undefined) {
    if (entry.main !== null && ran[entry.main]) onNextRun(ran, entry.main, noteSecondMain);
    if (number === undefined || !ran[number]) return candidate();
    const outcome = await callIfFresh(candidate, number, ran);
    if (outcome) return outcome.value;
    reason = HAS_RUN;
  }
  const result = typeof lastValue === 'function' ? undefined : await lastValue;
  if (reason !== HAS_RUN || (result === undefined && !loop.hasPrinted)) {
    noteNotCalled(candidate.name ? `\`${candidate.name}\`` : 'the function in the result', reason);
  }
  return result;
}

/**
 * Calls a closure whose code has run before, perhaps in another closure made from it. Only the closure can read its own
 * counter of runs, so we call it, and stop it at its mark if the counter shows an earlier run.
 * @param {Function} closure @param {number} number @param {number[]} ran
 * @returns {Promise<{ value: unknown } | undefined>} Nothing if it was stopped.
 */
async function callIfFresh(closure, number, ran) {
  const stop = Symbol();
  onNextRun(ran, number, (runs) => {
    if (runs > 1) throw stop;
  });
  try {
    return { value: await closure() };
  } catch (error) {
    if (error !== stop) throw error;
    return undefined;
  }
}

/**
 * Calls `listener` the next time that function `number` runs, by putting a setter on its entry in `ran`.
 * @param {number[]} ran @param {number} number @param {(runs: number) => void} listener
 */
function onNextRun(ran, number, listener) {
  Object.defineProperty(ran, number, {
    get: () => 1,
    set(runs) {
      Object.defineProperty(ran, number, { value: runs, writable: true });
      listener(runs);
    },
  });
}

function noteSecondMain() {
  note('`main` ran again: the script ran it, and so did the function that toolbind called for the result');
}

/**
 * The reason not to call a function, or undefined if calling it is safe.
 * @param {Function} candidate @param {number | undefined} number @param {Entry} entry @param {number[]} ran
 * @returns {string | undefined}
 */
function reasonNotToCall(candidate, number, entry, ran) {
  if (number !== undefined && ran[number]) {
    if (boundTargets.has(candidate)) return 'the script has run it, or the function that it is bound to';
    if (!entry.countedFunctions.includes(number)) {
      const hasSiblings = entry.innerFunctions.includes(number);
      return hasSiblings ? 'the script has run it, or another function made from the same code' : HAS_RUN;
    }
  }
  const hasWorked = loop.hasWaited || loop.hasPrinted || entry.asyncFunctions.some((each) => ran[each]);
  if (entry.isOnlyDeclared && hasWorked) return 'the script started work of its own';
  // A function without a number, such as a tool's, has no mark, so we can't tell whether it ran.
  if (number === undefined) return loop.hasWaited ? 'the script may have already run it' : undefined;
  const repeated = entry.wrappers.find(([wrapper, , called]) => wrapper === number && ran[called]);
  if (repeated) return `it only calls \`${repeated[1]}\`, which the script has already run`;
  if (number === entry.unshared) return undefined;
  // A function with parameters may be a callback that rightly never ran, as in `ids.forEach(remove)` with no ids.
  if (candidate.length > 0) return 'it takes arguments, and the script uses it';
  const hasUnrefTimer = Number.isFinite(loop.timers?.nextDelay());
  return hasUnrefTimer ? 'a timer may yet run it' : undefined;
}

/**
 * Explains a script that gave no result, if a function in it was perhaps meant to be called.
 * @param {Entry} entry @param {number[]} ran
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
