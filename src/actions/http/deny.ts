import { Refusal } from '../../model/refusal.ts';
import { type ActionError, misconfigured } from '../action-error.ts';
import { AddressRanges } from './ranges.ts';

/** Link-local ranges, where clouds serve an instance's credentials, and the IPv6 address of one such service. */
const DENIED_BY_DEFAULT = ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::254'];

export class DenyList {
  readonly #ranges = new AddressRanges();

  constructor(ranges: string[] = DENIED_BY_DEFAULT) {
    for (const range of ranges)
      if (!this.#ranges.add(range))
        throw new Refusal('invalid', `"${range}" is not an address or a range such as 10.0.0.0/8`);
  }

  /** Returns the error for a denied IP address. Returns undefined for any other address, and for a host name. */
  refusalOf(host: string): ActionError | undefined {
    if (!this.#ranges.has(host)) return undefined;
    return misconfigured(`HTTP actions may not reach ${host}; see --deny-addresses`);
  }
}
