/** Recognises the text that a server gives for a failure when it does not set `isError`. */

import { isObject, type JsonObject } from '../json.js';
import { platform } from '../platform.js';
import { Refusal } from './found.js';
import { readJson, wrappedText } from './json.js';
import { readPython } from './python.js';
import { trim, withoutBom } from './text.js';

/** A longer JSON text is data, and is not parsed. */
const LONGEST_REPORT = 64 << 10;
/** Of other text, only this many characters are looked at. */
const LONGEST_START = 1000;
export const MOST_WRAPPERS = 4;

const anyOf = (flags: string, ...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})`, flags);

/** How the first line of a failure starts. */
const FAILURE = anyOf(
  'i',
  '❌|✗|✘|⛔|🚫',
  String.raw`(?:error|fatal|exception|failure|failed|panic)(?: code)?(?: ?[\[(]?[a-z]?-?\d+[\])]?)?(?: \([^)]*\))?(?:[\]:!]| -|\.?$)`,
  String.raw`error (?:\w+ing|while|when|during|occurred)\b`,
  String.raw`error [\w-]+ [^:,;\t]{1,80}:`,
  String.raw`(?:[a-z][\w.-]* ){1,3}(?:error|exception)(?: -?\d+| \([^)]*\))?:`,
  String.raw`(?:an? )?(?:internal|unexpected|unknown|unhandled|fatal) (?:server )?(?:error|exception)(?:[.!]?$| (?:\w+ing|while|in)\b)`,
  String.raw`(?:an? )?(?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error|something went wrong`,
  String.raw`traceback \(most recent call last\)`,
  String.raw`(?:failed to|unable to|could not|cannot) \w`,
  String.raw`(?:[a-z][\w.-]* ){1,3}failed(?::|[.!]?$| (?:with|because|due to) )`,
  String.raw`(?:[a-z]+ ){0,2}not found(?::|\.?$)`,
  '(?:permission denied|access denied|unauthorized|forbidden|rate limit exceeded|connection refused)(?:[:.!]| -|$)',
  '(?:invalid|unknown|unsupported|missing required) (?:tool|argument|parameter|input|request|field|path|query|time ?zone|token|url)s?(?::| for )',
  `(?:[a-z]+ ){1,3}['"][^'"]*['"] (?:was )?(?:not found|does not exist)(?:[.!]?$|:| in )`,
  String.raw`(?:invalid|unknown|unsupported) (?:[\w-]+ ){1,3}(?:provided|given|specified)(?::|\.?$)`,
  String.raw`(?:invalid|unknown|unsupported) (?:[\w-]+ ){0,2}(?:type|format|name|value|option|mode|id): \D`,
  String.raw`only (?:[\w-]+ ){1,3}(?:queries|statements) are (?:allowed|permitted|supported)\b`,
  String.raw`(?:[\w-]+ ){1,3}(?:queries|statements|operations) are not (?:allowed|permitted|supported)\b`,
  '(?:request|operation|query|connection) timed out(?:[:.!]| after |$)',
  String.raw`\d+ validation errors? for |syntax error (?:at|near) `,
  String.raw`(?:http )?[45]\d\d:? (?:bad |unauthorized|forbidden|not found|too many requests|internal server|service unavailable)`,
);
/** The name of an exception or of a system error, where case matters. */
const EXCEPTION = anyOf(
  '',
  String.raw`(?:Uncaught |\()?(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:[:()]|$)`,
  String.raw`(?:\w+\.)+(?:errors|exceptions)\.\w+:`,
  String.raw`(?:ENOENT|EACCES|EPERM|EEXIST|EISDIR|ENOTDIR|ECONNREFUSED|ETIMEDOUT|SQLITE_[A-Z]+):|\[?Errno \d`,
);
const TOPICS = 'handling|reporting|logging|tracking|monitoring|checking|messaging|budgeting|correcting';
/** First lines that start like a failure, but give a figure, say that all is well, or have errors as their topic. */
const HARMLESS = anyOf(
  'i',
  String.raw`[^:]*: *(?:\d\d?|-?\d*\.\d+(?:e-?\d+)?%?|\d+%|none|null|nil|false|no errors?|n/a|~|""|''|\[\]|\{\})\.?$`,
  '(?:no|zero|last|latest|previous|standard|mean|on|if|when|about|common|example|sample|fix|fixe[sd]|handle|add|how|the) ',
  String.raw`(?:margin of|trial and|human|root mean \w+) error`,
  `error (?:${TOPICS})(?:[^:]*$|:| (?:in|is|for|with|and|best|guide) )`,
  'error (?:rates?|counts?|codes|logs?|messages|summary|budgets?|reports?|analysis|statistics|boundar[a-z]+|types|pages?) ',
);
/** Failures that start with a word that is harmless elsewhere. */
const NEVER_HARMLESS = anyOf(
  'i',
  String.raw`no such (?:table|column|function|file or directory)(?::|\.?$)`,
  String.raw`the (?:request|operation|query) failed(?::|\.?$| with )`,
  String.raw`(?:the )?[\w-]+ (?:extension|package|module|plugin) (?:is required [^.]{1,80}, but it )?is not (?:currently )?installed`,
);
/** A later line that shows the text to be a log or a checklist. */
const LISTING = anyOf('', String.raw`\[?(?:INFO|DEBUG|WARN|TRACE)\b|\[?\d{4}-\d\d-\d\d[ T]\d|✅|✓|✔`);
const FIELD = /^[a-z_]\w*:(?: |$)/;
/** Fields that command-line programs print under an error. */
const REMARK = /^(?:error|fatal|warning|hint|help|note|usage|details?|message|code|status|reason|cause):/;

const REPORT_KEYS =
  /^(?:errors?|error_?(?:type|code|message|description)|is_?error|success|ok|status|status_?code|code|type|message|details?|reason|hint|help|traceback|stack|request_?id|timestamp|jsonrpc)$/i;

/** Whether a result's text says that the call failed. Prose, logs and data that only mention errors do not. */
export function readsAsError(text: string): boolean {
  let inner = text;
  for (let wrappers = 0; wrappers <= MOST_WRAPPERS; wrappers++) {
    const value = shortValue(trim(withoutBom(inner)));
    const wrapped = wrappedText(value);
    if (wrapped === undefined) return isObject(value) ? reportsFailure(value) : readsAsFailure(inner);
    inner = wrapped;
  }
  return false;
}

function shortValue(text: string): unknown {
  if (!/^[{"]/.test(text) || text.length > LONGEST_REPORT || platform.byteLength(text) > LONGEST_REPORT)
    return undefined;
  try {
    return (readJson(text) ?? readPython(text))?.value;
  } catch (thrown) {
    if (thrown instanceof Refusal) return undefined;
    throw thrown;
  }
}

/** Tells a report of a failure from a record that has a field `error` or `status`, such as a job's. */
function reportsFailure(object: JsonObject): boolean {
  if (object.success === true || object.ok === true) return false;
  const keys = Object.keys(object).filter((key) => !/^\d/.test(key));
  const isOnlyReport = keys.every((key) => REPORT_KEYS.test(key) || object[key] === null);
  const hasError = isFilled(object.error) || isFilled(object.errors);
  if (object.success === false || object.ok === false || object.isError === true) {
    return isOnlyReport || hasError || isFilled(object.message);
  }
  if (keys[0] === 'error' && isFilled(object.error)) return true;
  return isOnlyReport && (hasError || object.status === 'error');
}

function isFilled(value: unknown): boolean {
  if (typeof value === 'string') return value !== '';
  return value === true || (typeof value === 'object' && value !== null && Object.keys(value).length > 0);
}

/** Whether prose starts as the message of a failure does. */
export function readsAsFailure(text: string): boolean {
  const start = [...trim(withoutBom(text)).slice(0, 2 * LONGEST_START)].slice(0, LONGEST_START).join('');
  const [first = '', ...rest] = start.split(/[\r\n]/);
  const line = trim(first.replaceAll('**', '').replace(/^(?:[#>[ ]|⚠|\ufe0f|❗|🚨)+/, ''));
  const startsAsFailure = (FAILURE.test(line) || EXCEPTION.test(line)) && !HARMLESS.test(line);
  if (!startsAsFailure && !NEVER_HARMLESS.test(line)) return false;
  const isRecord = FIELD.test(first) && rest.some((later) => FIELD.test(later) && !REMARK.test(later));
  return !isRecord && !rest.some((later) => LISTING.test(later));
}

export function refuseFailure(): Refusal {
  return new Refusal('the text reads as an error');
}
