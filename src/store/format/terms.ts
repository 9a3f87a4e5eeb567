import { listOf } from '../../model/schedule.ts';
import type { ScheduleRow } from './schedule.ts';

const WORD = /[\p{L}\p{N}]+/gu;
const MOST_DESCRIPTION_WORDS = 24;

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

/** The words by which a search finds a schedule, without duplicates. */
export function searchWords({ definition }: ScheduleRow): string[] {
  const { name, description } = definition;
  const words = description
    ? wordsOf(name).concat(wordsOf(description).slice(0, MOST_DESCRIPTION_WORDS))
    : wordsOf(name);
  return words.filter((word, index) => words.indexOf(word) === index);
}

/** What a schedule is listed under in `catalog`, whose members are a term, a tab and a name. Scripts add its health. */
export function termsOf(row: ScheduleRow | undefined): string[] {
  if (!row || row.deletedAt) return [];
  const tags = row.definition.tags.map((tag) => `tag:${tag}`);
  const links = (['limit', 'after', 'calendar'] as const).flatMap((field) =>
    listOf(row.definition[field]).map((name) => `${field}:${name}`),
  );
  return [
    'all',
    `source:${row.source}`,
    ...tags,
    ...links,
    ...new Set(row.pauses?.flatMap(({ tag }) => (tag ? `paused-by:${tag}` : []))),
    ...searchWords(row).map((word) => `word:${word}`),
  ];
}
