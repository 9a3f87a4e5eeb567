// The built library, with default settings and an empty handler.
import { createScheduler } from '../../dist/index.js';
import { answer, expectBurstsOf, tally } from './tally.js';

const handlers = { empty: ({ occurrence }) => tally(Date.parse(occurrence.scheduledFor)) };
const scheduler = await createScheduler({ redis: process.argv[2], handlers });

answer({ expectBurstsOf, register: (schedules) => scheduler.apply({ schedules }).then(() => {}) });
