import { isLoopback } from '../../model/loopback.ts';

/** Explains why the receiver at `url` clearly cannot reach cronce's public URL. Undefined if it may be able to. */
export function whyNoCallback(url: string, publicUrl: string | undefined): string | undefined {
  const [own, theirs] = [publicUrl, url].map((each) => URL.parse(each ?? '')?.hostname);
  if (own && (!isLoopback(own) || !theirs || isLoopback(theirs))) return undefined;
  return `a callback needs a URL at which ${theirs ?? 'the receiver'} can reach cronce; give it with --public-url, or in the library as alerts.publicUrl`;
}
