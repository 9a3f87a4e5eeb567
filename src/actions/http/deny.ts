import { BlockList, isIP } from 'node:net';
import { Refusal } from '../../model/refusal.ts';
import { type ActionError, misconfigured } from '../action-error.ts';

/** Link-local ranges, where clouds serve an instance's credentials, and the IPv6 address of one such service. */
const DENIED_BY_DEFAULT = ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::254'];

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

export class DenyList {
  readonly #list = new BlockList();

  constructor(ranges: string[] = DENIED_BY_DEFAULT) {
    for (const range of ranges) {
      const [address = '', bits] = range.split('/');
      try {
        if (bits === undefined) this.#list.addAddress(address, familyOf(address));
        else this.#list.addSubnet(address, Number(bits || Number.NaN), familyOf(address));
      } catch {
        throw new Refusal('invalid', `"${range}" is not an address or a range such as 10.0.0.0/8`);
      }
    }
  }

  /** The refusal for a denied address; nothing for any other, or for a name. */
  refusalOf(host: string): ActionError | undefined {
    const address = host.replace(/^\[|\]$|%.*/g, '');
    if (!isIP(address) || !this.#list.check(address, familyOf(address))) return undefined;
    return misconfigured(`HTTP actions may not reach ${address}; see --deny-addresses`);
  }
}
