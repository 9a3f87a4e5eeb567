import { hash } from 'node:crypto';

/** Commands that only prepare for the one that matters. */
const PRELIMINARY = /^(cd|test|\[+|export|source|\.|set|umask|sleep|command|true)$/;
/** Programs that run another, named later on their line. */
const WRAPPER =
  /^(sudo|env|exec|nice|ionice|nohup|flock|timeout|chronic|run-parts|(ba|da|z)?sh|php[\d.]*|python[\d.]*|node|perl|ruby|\{|\(|\w+=.*|-.*|[\d.]+[smhd]?|.*\.lock)$/;

/** The name of the program that a command is about. */
function subjectOf(command: string): string {
  for (const part of command
    .replace(/(?<!\S)(\S*\/)?flock( +-\w+( +[\d.]+)?)* +\S+/, '')
    .split(/&&|\|\|?|;/)) {
    const words = part
      .trim()
      .split(/\s+/)
      .map((word) => word.replace(/["']/g, '').replace(/^[^=]*\/(?=.)/, ''));
    const subject = words.find((word) => !WRAPPER.test(word));
    if (subject && !PRELIMINARY.test(subject)) return subject;
  }
  return '';
}

export interface Nameable {
  command: string;
  /** The job's pool and user. With the command, they identify the job whatever its timing. */
  owner: string;
  /** Tells the job apart from other lines with the same command and owner. */
  timing: string;
}

/** Gives each job a readable name, which does not change when lines are reordered or other commands are added. */
export function nameJobs(jobs: Nameable[]): string[] {
  const identities = jobs.map(({ command, owner }) => `${owner} ${command}`);
  const counts = new Map<string, number>();
  for (const identity of identities) counts.set(identity, (counts.get(identity) ?? 0) + 1);

  const taken = new Map<string, number>();
  return jobs.map(({ command, timing }, index) => {
    const identity = identities[index]!;
    const subject = subjectOf(command)
      .normalize('NFKD')
      .replace(/\p{M}|\.\w{1,3}$/gu, '')
      .toLowerCase();
    const slug =
      subject
        .replace(/[^a-z\d]+/g, '-')
        .replace(/^-|-$/g, '')
        .slice(0, 40) || 'job';
    const name = `${slug}-${hash('sha256', counts.get(identity) === 1 ? identity : `${identity} ${timing}`).slice(0, 4)}`;
    const number = (taken.get(name) ?? 0) + 1;
    taken.set(name, number);
    return number === 1 ? name : `${name}-${number}`;
  });
}
