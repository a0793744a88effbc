import type { RequestId, Transport } from '@modelcontextprotocol/client';
import type { Fault } from './fault.js';

/**
 * A transport for the official client that can also say why a request or the connection failed. The added members are
 * optional, since a transport that a program passes in does not have them.
 */
export interface ReportingTransport extends Transport {
  /** Reports that a request will get no reply. Without an id, it applies to every request that is waiting. */
  onfault?: ((fault: Fault, id?: RequestId) => void) | undefined;
  /** Frees what is held for a request that was cancelled or timed out. */
  abandon?(id: RequestId): void;
  /** Why the transport closed, once it has. */
  readonly closeReason?: Fault | undefined;
}
