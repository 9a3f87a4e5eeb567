/** Stored in `meta`. Every script refuses any other, so an old instance cannot damage a migrated store. */
export const FORMAT_VERSION = 1;
