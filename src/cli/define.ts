import { type Command, InvalidArgumentError, Option } from 'commander';

/** An option that can also be set by a variable. By default, the variable for `--data-dir` is `CRONCE_DATA_DIR`. */
export function flag(flags: string, description: string, variable?: string): Option {
  const option = new Option(flags, description);
  return option.env(variable ?? `CRONCE_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (!/^0*[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Parses a list option. Items may be separated by commas, or the option may be repeated. */
export function several(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  ];
}

/** A command with examples in its help. */
export function local(parent: Command, usage: string, summary: string, examples: string[]): Command {
  return parent
    .command(usage)
    .description(summary)
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

/** A command that talks to a server. */
export function remote(parent: Command, usage: string, summary: string, examples: string[]): Command {
  return local(parent, usage, summary, examples)
    .hook('preAction', refuseEmptyName)
    .option('--json', 'print JSON, for scripts')
    .addOption(
      flag('--server <url>', 'the server, if not the local one; its token is CRONCE_TOKEN', 'CRONCE_URL'),
    )
    .addOption(flag('--data-dir <folder>', "the local server's data folder, if not the usual one"));
}

/** An unset shell variable gives an empty name, which must not be taken to mean every schedule. */
function refuseEmptyName(command: Command): void {
  if (command.args[0] === '') command.error(`error: <${command.registeredArguments[0]?.name()}> is empty`);
}

/** Loads a command's code only when it runs, so that `--help` and every other command stay quick. */
export function lazy<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...args: never[]) => unknown>>,
  name: Name,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    await (await load())[name](...(args as never[]));
  };
}
