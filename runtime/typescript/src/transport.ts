import type { RequestId, Transport } from '@modelcontextprotocol/client';
import type { Fault } from './fault.js';

/** A transport of the official client. Ours have the extras; one that a program passes in need not. */
export interface ReportingTransport extends Transport {
  /** One request, or with no id every waiting one, will get no reply. */
  onfault?: ((fault: Fault, id?: RequestId) => void) | undefined;
  /** Lets go of a request that nobody waits for any more. */
  abandon?(id: RequestId): void;
  /** Why it closed. */
  readonly closeReason?: Fault | undefined;
}
