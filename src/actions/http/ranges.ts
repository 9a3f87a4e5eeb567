import { BlockList, isIP } from 'node:net';
import { withoutBrackets } from '../../model/host.ts';

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');

/** A set of addresses, such as 10.0.0.1, and ranges, such as 10.0.0.0/8. */
export class AddressRanges {
  readonly #list = new BlockList();

  /** Returns false if the text is neither an address nor a range. */
  add(range: string): boolean {
    const [address = '', bits] = range.split('/');
    try {
      if (bits === undefined) this.#list.addAddress(address, familyOf(address));
      else this.#list.addSubnet(address, Number(bits || Number.NaN), familyOf(address));
      return true;
    } catch {
      return false;
    }
  }

  /** Takes a host as it is written in a URL. A host name never matches. */
  has(host: string): boolean {
    const address = withoutBrackets(host).replace(/%.*/, '');
    return isIP(address) !== 0 && this.#list.check(address, familyOf(address));
  }
}
