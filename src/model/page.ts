export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export interface PageQuery {
  limit: number;
  cursor?: string | null;
}

/** Reads one page after another, to the end. */
export async function* pagesOf<Item>(
  read: (query: PageQuery) => Promise<Page<Item>>,
  limit: number,
): AsyncGenerator<Item[]> {
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page = await read({ limit, cursor });
    yield page.items;
    cursor = page.nextCursor;
  }
}
