export interface Statement {
  /** The statement's SQL, with its parameters renumbered from $1. */
  text: string;
  /** For each renumbered parameter, its number in the action's `params`. */
  parameters: number[];
  /** Its keywords and names in upper case, without comments and literals. */
  words: string;
}

// Enough of PostgreSQL's lexical rules to find where a statement ends. An unclosed quote runs to the end of the text.
const TOKEN = new RegExp(
  [
    /--[^\n\r]*|\/\*/,
    /[eE]'(?:[^'\\]|\\[^]|'')*'?|'[^']*'?|"[^"]*"?/,
    /\$(?<tag>(?:[a-zA-Z_\u0080-\uffff][\w\u0080-\uffff]*)?)\$[^]*?(?:\$\k<tag>\$|$)/,
    /\$\d+|[a-zA-Z_\u0080-\uffff][\w$\u0080-\uffff]*|\s+|[^]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'y',
);

/** Splits a script as psql does, so that each statement has a known outcome and can take parameters. */
export function splitStatements(sql: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement = { text: '', parameters: [], words: '' };
  let [brackets, blocks, blank, previous] = [0, 0, true, ''];
  for (const token of [...tokensOf(sql), undefined]) {
    if (token === undefined || (token === ';' && brackets <= 0 && blocks === 0)) {
      if (!blank) statements.push(current);
      [current, brackets, blank] = [{ text: '', parameters: [], words: '' }, 0, true];
      continue;
    }
    current.text += /^\$\d+$/.test(token)
      ? `$${renumber(current.parameters, Number(token.slice(1)))}`
      : token;
    if (/^(\s|--|\/\*)/.test(token)) continue;
    blank = false;
    const word = /^\w+$/.test(token) ? token.toUpperCase() : '';
    if (word) current.words += `${word} `;
    // Semicolons also stand inside brackets, and in a function's body between BEGIN ATOMIC and END.
    if (token === '(') brackets++;
    if (token === ')') brackets--;
    if (blocks > 0 ? word === 'CASE' : word === 'ATOMIC' && previous === 'BEGIN') blocks++;
    if (blocks > 0 && word === 'END') blocks--;
    previous = word;
  }
  return statements;
}

function renumber(parameters: number[], number: number): number {
  return parameters.indexOf(number) + 1 || parameters.push(number);
}

function* tokensOf(sql: string): Generator<string> {
  for (let start = 0; start < sql.length;) {
    TOKEN.lastIndex = start;
    const end = TOKEN.exec(sql)![0] === '/*' ? endOfComment(sql, start) : TOKEN.lastIndex;
    yield sql.slice(start, end);
    start = end;
  }
}

/** Block comments nest. */
function endOfComment(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  for (let depth = 0, mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return sql.length;
}
