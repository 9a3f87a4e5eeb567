import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
} from 'yaml';
import type { Path } from '../../model/check.ts';
import { LIMITS } from '../../model/limits.ts';
import { messageOf, Refusal } from '../../model/refusal.ts';
import { flawIn } from '../../model/yaml.ts';
import { missingQuotesIn, strayTextIn } from './advice.ts';

/** A YAML or JSON file that can say where each of its values was written, and how. */
export class YamlFile {
  readonly value: unknown;
  readonly #name: string;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(name: string, text: string) {
    this.#name = name;
    this.#text = text.replace(/\r\n?/g, '\n');
    const documents = parseAllDocuments(this.#text, {
      lineCounter: this.#lines,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    });
    const [document, second] = documents.filter(
      ({ contents, errors }) => errors.length > 0 || !isBlank(contents),
    );
    if (!document)
      throw new Refusal('invalid', `${name}: the file is empty; it needs a list named "schedules"`);
    const flaw = flawIn(document);
    if (flaw) throw this.#refuse(flaw.offset, flaw.message);
    if (second)
      throw this.#refuse(
        second.range[0],
        'a second YAML document starts here; put all schedules in one list',
      );
    this.#document = document;
    this.value = this.#build();
  }

  /** Prefixes `cause` with the file and line of `path`, or of the nearest parent of `path` that the file has. */
  describe(path: Path, cause: string): string {
    return this.#describeAt(this.#find(path).offset, cause);
  }

  /** A scalar as it was typed, such as `007` or `no`. */
  typedAt(path: Path): string | undefined {
    const { node } = this.#find(path);
    return isScalar(node) ? node.source : undefined;
  }

  #build(): unknown {
    const [unresolved] = linkAliases(this.#document);
    if (unresolved)
      throw this.#refuse(unresolved.range![0], `no anchor &${unresolved.source} is set before this`);
    try {
      return this.#document.toJS({ maxAliasCount: LIMITS.aliases });
    } catch (error) {
      const excessive = /Excessive alias/.test(messageOf(error));
      throw this.#refuse(
        0,
        excessive ? `aliases repeat one part more than ${LIMITS.aliases} times` : messageOf(error),
      );
    }
  }

  #find(path: Path): { node: unknown; offset: number } {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const key of path) {
      const child = this.#child(node, key);
      if (!child) return { node: undefined, offset };
      node = this.#resolve(child.value);
      offset = child.place.range?.[0] ?? offset;
    }
    return { node, offset };
  }

  #child(parent: unknown, key: PropertyKey): { value: unknown; place: Node } | undefined {
    if (isSeq(parent)) {
      const item = parent.items[key as number];
      return isNode(item) ? { value: item, place: item } : undefined;
    }
    if (!isMap(parent)) return undefined;
    const named = (name: PropertyKey): (typeof parent.items)[number] | undefined =>
      parent.items.find(
        (pair) => isScalar(pair.key) && (pair.key.source === name || pair.key.value === name),
      );
    const pair = named(key);
    if (pair) return { value: pair.value, place: pair.key as Node };
    const merged = this.#resolve(named('<<')?.value);
    return (isSeq(merged) ? merged.items : [merged])
      .map((from) => this.#child(this.#resolve(from), key))
      .find(Boolean);
  }

  #resolve(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.#document) : node;
  }

  #describeAt(offset: number, cause: string): string {
    return `${this.#name}:${this.#lines.linePos(offset).line}: ${strayTextIn(this.#lineAt(offset)) ?? cause}`;
  }

  #lineAt(offset: number): string {
    return this.#text
      .slice(this.#text.lastIndexOf('\n', offset - 1) + 1)
      .split('\n', 1)[0]!
      .trimEnd();
  }

  #refuse(offset: number, cause: string): Refusal {
    return new Refusal('invalid', this.#describeAt(offset, missingQuotesIn(this.#lineAt(offset)) ?? cause));
  }
}

/** Links each alias to its anchor, to save the library a search of the document. Returns the aliases with none. */
function linkAliases(document: Document): Alias[] {
  const [anchors, unresolved] = [new Map<string, Exclude<Node, Alias>>(), [] as Alias[]];
  visit(document, {
    Value(_, node) {
      if (node.anchor) anchors.set(node.anchor, node);
    },
    Alias(_, alias) {
      const target = anchors.get(alias.source);
      if (!target) return void unresolved.push(alias);
      const resolve = alias.resolve.bind(alias);
      // While building the value, call the library's own `resolve`, so that it still counts uses for `maxAliasCount`.
      alias.resolve = (whole, context): ReturnType<Alias['resolve']> =>
        context ? resolve(whole, Object.assign(context, { aliasResolveCache: [target] })) : target;
    },
  });
  return unresolved;
}

function isBlank(contents: unknown): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}
