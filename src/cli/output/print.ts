import { styleText } from 'node:util';
import type { Outcome } from '../../model/occurrence.ts';
import type { Health } from '../../model/schedule.ts';
import { printable, printableLines } from '../terminal.ts';

type Style = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan';

/** Text for a table or a list of facts. Users' text is made printable here, so no caller can forget to. */
export type Cell = string | { text: string; style: Style | undefined };

const STYLES: Partial<Record<Outcome | Health | 'paused' | 'waiting', Style>> = {
  succeeded: 'green',
  healthy: 'green',
  running: 'cyan',
  pending: 'cyan',
  failed: 'red',
  missed: 'red',
  lost: 'red',
  unhealthy: 'red',
  skipped: 'yellow',
  cancelled: 'yellow',
  degraded: 'yellow',
  paused: 'yellow',
  waiting: 'cyan',
};

const coloured = process.stdout.isTTY && process.stdout.hasColors();

export function styled(style: Style | undefined, text: string): Cell {
  return { text, style };
}

/** An outcome or a health, in its colour. */
export function state(word: keyof typeof STYLES): Cell {
  return styled(STYLES[word], word);
}

function textOf(cell: Cell): string {
  return printable(typeof cell === 'string' ? cell : cell.text);
}

function render(cell: Cell, width = 0): string {
  const text = textOf(cell);
  const shown = coloured && typeof cell !== 'string' && cell.style ? styleText(cell.style, text) : text;
  return shown + ' '.repeat(Math.max(width - text.length, 0));
}

export function print(...cells: Cell[]): void {
  process.stdout.write(`${cells.map((cell) => render(cell)).join(' ')}\n`);
}

/** Writes to standard error, so that scripts which parse standard output do not see the text. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  // JSON escapes the other control characters itself.
  process.stdout.write(`${JSON.stringify(value, undefined, 2).replace(/[\u007f-\u009f]/g, printable)}\n`);
}

export function printCsv(text: string): void {
  process.stdout.write(process.stdout.isTTY ? printableLines(text) : text);
}

/** Aligns every column but the last, which is the place for free text. */
export function printRows(rows: Cell[][], indent = ''): void {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, textOf(cell).length);
  process.stdout.write(
    rows
      .map(
        (row) =>
          `${indent}${row
            .map((cell, column) => render(cell, widths[column]))
            .join('  ')
            .trimEnd()}\n`,
      )
      .join(''),
  );
}

export function printTable(headings: string[], rows: Cell[][]): void {
  printRows([headings.map((heading) => styled('dim', heading)), ...rows]);
}

/** Labelled lines; those with no value are left out. */
export function printFacts(facts: Record<string, Cell | undefined | false>): void {
  printRows(
    Object.entries(facts).flatMap(([label, value]) => (value ? [[styled('dim', label), value]] : [])),
    '  ',
  );
}

/** Shows a line of progress, on a terminal only. Empty text clears the line. */
export function progress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\u001b[K${text}`);
}
