import { isDuration, parseDuration } from '../model/duration.ts';
import { toIso } from '../model/iso.ts';

export interface SpanOptions {
  since?: string;
  until?: string;
}

/** A duration means that long ago. */
export function spanFrom(options: Partial<Record<keyof SpanOptions, string | Date>>): SpanOptions {
  // The library's queries also take a Date, but a flag is always text.
  const { since, until } = options as SpanOptions;
  const instantFor = (text: string | undefined): string | undefined =>
    text && isDuration(text) ? toIso(Date.now() - parseDuration(text)) : text;
  return { since: instantFor(since), until: instantFor(until) };
}
