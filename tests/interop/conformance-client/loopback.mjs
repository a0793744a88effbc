// Preloaded into the suite, whose servers would listen on every interface. Giving `listen` a host would make it
// asynchronous, and the suite reads the port at once. Node keeps `_listen2` for wrappers such as this.
import { Server } from 'node:net';

const bind = Server.prototype._listen2;
if (!bind) throw new Error('this Node has no way to keep the suite on loopback');
Server.prototype._listen2 = function (_address, port, _family, ...rest) {
  return bind.call(this, '127.0.0.1', port, 4, ...rest);
};
