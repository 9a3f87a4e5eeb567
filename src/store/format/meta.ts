/** Stored in `meta`. Every script refuses any other format, so an old instance cannot damage a migrated store. */
export const FORMAT_VERSION = 2;

/** The fields of the hash `meta`, each with the value that it has until it is written. */
export const META = {
  /** A format's number, or `1-to-2` during that migration. */
  format: '',
  /** Chosen at random when the store is created. */
  store: '',
  /** The identity of the server that last ran a deciding script. */
  server: '',
  /** The most replicas that the server was seen to have. */
  replicas: 0,

  /** Before this, cronce has no record of anything. */
  createdAt: 0,

  /** The count of writes that must not be forgotten, and the time of the latest such write. */
  serial: 0,
  writtenAt: 0,
  /** Changes whenever Redis may have forgotten writes. */
  epoch: '',
  /** The epochs that the last roll call was about, as " EPOCH=SERIAL " for each. Empty if it ended in a reset. */
  endedEpochs: '',
  /** When the roll call began, while one is open. */
  rollCallAt: 0,
  /** When this server started, if the previous server had stopped by then. */
  restartedAt: 0,
  /** 1 from a new epoch until its server has a quorum. */
  contested: 0,
  /** What `resetThrough` and `resetSerial` follow from, if the roll call fails. */
  doubtedThrough: 0,
  doubtedSerial: 0,
  resetAt: 0,
  /** What was due up to this time may have run without a trace. */
  resetThrough: 0,
  /** The manual runs that were requested up to this serial may also have run without a trace. */
  resetSerial: -1,

  /** When a lease was last renewed, and for how long. */
  seenAt: 0,
  lease: 15_000,
  /** No instance is taken for dead before this. */
  graceUntil: 0,
  /** The epoch in which that grace was given. */
  gracedEpoch: '',

  /** The highest instant recorded under any name that has since been removed. */
  floor: 0,
  /** Nothing is trimmed by its age before this. */
  agelessUntil: 0,
  /** When the store's cap last evicted a record that should have been kept. */
  cutAt: 0,
  /** When a schedule was last put back in the due set, and how many have been since the last hour without any. */
  requeuedAt: 0,
  requeued: 0,
  /** How many changes there have been that could have made a cycle of `after`. */
  afterEdits: 0,
  /** The id of the staged change, if there is one, and when it last made progress. */
  staging: '',
  stagedAt: 0,
  /** The id of the last staged change that was written completely. */
  lastStaged: '',
  /** Changes with each write to a calendar. */
  calendarStamp: '',
  /** The zone data by which every cursor was worked out. Empty while that is not known. */
  zoneData: '',
  /** The size of all the records' output. */
  outputBytes: 0,
  /** How many events have been turned into notices. */
  eventsTaken: 0,
  /** The time between reminders, for schedules with none of their own. */
  remindAfter: 86_400_000,
  signingSecret: '',

  /** The process that is migrating the store, and when its turn ends unless it writes again. */
  migrator: '',
  migratorUntil: 0,
};
