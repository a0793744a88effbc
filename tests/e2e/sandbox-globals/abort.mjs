const describe = ({ aborted, reason }) => console.log(aborted, reason?.name, reason?.message ?? reason);

const controller = new AbortController();
const { signal } = controller;
const follower = AbortSignal.any([new AbortController().signal, AbortSignal.any([signal])]);
console.log(controller, signal instanceof AbortSignal, signal.onabort);
signal.throwIfAborted();

const twice = (event) => console.log('listener', event.type, event.target === signal);
const removed = () => console.log('removed');
const scope = new AbortController();
signal.addEventListener('abort', twice);
signal.addEventListener('abort', twice);
signal.onabort = () => console.log('onabort');
signal.addEventListener('abort', { handleEvent: () => console.log('object') }, { once: true });
signal.addEventListener('abort', removed);
signal.removeEventListener('abort', removed);
signal.addEventListener('other', removed);
signal.addEventListener('abort', () => console.log('out of scope'), { signal: scope.signal });
follower.addEventListener('abort', () => console.log('follower'));
scope.abort();
controller.abort();
controller.abort('again');
describe(signal);
console.log(signal, follower.reason === signal.reason, signal.reason instanceof Error);

describe(AbortSignal.abort(null));
describe(AbortSignal.any([AbortSignal.abort('first'), signal]));
describe(AbortSignal.any([]));

for (const action of [
  () => signal.throwIfAborted(),
  () => new AbortSignal(),
  () => AbortSignal.timeout(-1),
  () => AbortSignal.timeout('1'),
  () => AbortSignal.any([1]),
]) {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.name, error.code);
  }
}

const timeout = AbortSignal.timeout(1);
describe(timeout);
await new Promise((resolve) => setTimeout(resolve, 20));
describe(timeout);
// This one must not keep the script alive.
describe(AbortSignal.timeout(3_600_000));
