/** Decides whether to call the function that a script gives as its result, and says so when it does not. */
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

/** How a function notes that it has run. The printer writes the number 1000 as `1e3`. */
const MARK = /\$toolbind\$ran\[([\de]+)\] = (?:1|\+\+\$toolbind\$runs\d+)(?:, |;\s*)/g;
const COUNTER = /let \$toolbind\$runs\d+ = 0;\s*/g;

const HAS_RUN = 'the script has already run it';

/** @param {string} text */
export const withoutMarks = (text) => text.replace(MARK, '').replace(COUNTER, '');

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
 * @param {Function} candidate @param {Entry} entry @param {number[]} ran
 * @param {unknown} lastValue The script's last expression, if the function is its default export.
 */
export async function callEntry(candidate, entry, ran, lastValue) {
  const number = numberOf(boundTargets.get(candidate) ?? candidate);
  const isShared = number !== entry.unshared;
  // A timer, or code that waits for a call, may yet run a function that it can reach.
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
 * Calls a closure whose code has run, and stops it at its mark if it was this very closure that ran.
 * Only from inside can its own counter be read.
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
 * Listens once for the mark of a function that has run before.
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
 * Why not to call a function.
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
  // A tool's function does not note its runs.
  if (number === undefined) return loop.hasWaited ? 'the script may have already run it' : undefined;
  const repeated = entry.wrappers.find(([wrapper, , called]) => wrapper === number && ran[called]);
  if (repeated) return `it only calls \`${repeated[1]}\`, which the script has already run`;
  if (number === entry.unshared) return undefined;
  // As in `ids.forEach(remove)`, when there are no ids.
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
