import type { Route } from '../route.ts';
import { calendarRoutes } from './calendars.ts';
import { occurrenceRoutes } from './occurrences.ts';
import { recoveryRoutes } from './recovery.ts';
import { scheduleRoutes } from './schedules.ts';
import { systemRoutes } from './system.ts';
import { waitingRoutes } from './waiting.ts';

export const ROUTES: Route[] = [
  ...scheduleRoutes,
  ...occurrenceRoutes,
  ...recoveryRoutes,
  ...waitingRoutes,
  ...calendarRoutes,
  ...systemRoutes,
];
