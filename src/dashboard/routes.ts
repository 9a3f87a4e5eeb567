import type { Role } from '../model/access.ts';
import { saveSchedule, scheduleForm } from './form/page.tsx';
import { previewAction, previewTiming } from './form/preview.tsx';
import * as operations from './operations.ts';
import type { PageRequest } from './page-request.ts';
import { ackAll, ackPage } from './pages/ack.tsx';
import { auditFile, auditPage } from './pages/audit.tsx';
import { calendarsPage, saveCalendar } from './pages/calendars.tsx';
import { catchUpPage, planPage, startCatchUp, stopCatchUp } from './pages/catch-up.tsx';
import { historyPage } from './pages/history.tsx';
import { occurrencePage } from './pages/occurrence.tsx';
import { overviewPage } from './pages/overview.tsx';
import { pause, pausePage, resume } from './pages/pause.tsx';
import { rerunPage } from './pages/rerun.tsx';
import { rewindPage } from './pages/rewind.tsx';
import { schedulePage } from './pages/schedule.tsx';
import { createToken, revokeToken, tokensPage } from './pages/tokens.tsx';
import { saveLimit, waitingPage } from './pages/waiting.tsx';
import type { Markup } from './parts/layout.tsx';

type Render = (request: PageRequest) => Promise<Markup | Response> | Markup | Response;

/** A form that is refused is shown again by `renderRefused`, with the reason and with what was typed. */
export type Page = [method: 'get' | 'post', path: string, role: Role, render: Render, renderRefused?: Render];

const refusedRun: Render = (request) =>
  request.form.for ? rerunPage({ ...request, param: request.form.for }) : schedulePage(request);

export const PAGES: Page[] = [
  ['get', '/', 'viewer', overviewPage],
  ['get', '/occurrences', 'viewer', historyPage],
  ['get', '/occurrences/:param', 'viewer', occurrencePage],
  ['get', '/occurrences/:param/run', 'operator', rerunPage],
  ['post', '/occurrences/:param/cancel', 'operator', operations.cancel, occurrencePage],
  ['post', '/occurrences/:param/note', 'operator', operations.note, occurrencePage],
  ['post', '/occurrences/:param/ack', 'operator', operations.ack, occurrencePage],
  ['get', '/schedules/:param', 'viewer', schedulePage],
  ['post', '/schedules/:param/run', 'operator', operations.run, refusedRun],
  ['get', '/schedules/:param/pause', 'operator', pausePage],
  ['post', '/schedules/:param/pause', 'operator', pause, pausePage],
  ['post', '/schedules/:param/resume', 'operator', resume, schedulePage],
  ['post', '/schedules/:param/delete', 'editor', operations.remove, schedulePage],
  ['get', '/pause', 'operator', pausePage],
  ['post', '/pause', 'operator', pause, pausePage],
  ['post', '/resume', 'operator', resume, overviewPage],
  ['get', '/ack', 'operator', ackPage],
  ['post', '/ack', 'operator', ackAll, ackPage],
  ['get', '/catch-up', 'operator', planPage],
  ['post', '/catch-up', 'operator', startCatchUp, planPage],
  ['get', '/catch-ups/:param', 'viewer', catchUpPage],
  ['post', '/catch-ups/:param/stop', 'operator', stopCatchUp, catchUpPage],
  ['get', '/audit', 'viewer', auditPage],
  ['get', '/audit.csv', 'viewer', auditFile],
  ['get', '/waiting', 'viewer', waitingPage],
  ['post', '/waiting', 'editor', saveLimit, waitingPage],
  ['get', '/calendars', 'viewer', calendarsPage],
  ['post', '/calendars', 'editor', saveCalendar, calendarsPage],
  ['get', '/tokens', 'admin', tokensPage],
  ['post', '/tokens', 'admin', createToken, tokensPage],
  ['post', '/tokens/:param/revoke', 'admin', revokeToken, tokensPage],
  ['get', '/rewind', 'admin', rewindPage],
  ['post', '/rewind', 'admin', operations.rewind, rewindPage],
  ['get', '/new', 'editor', scheduleForm],
  ['post', '/new', 'editor', saveSchedule],
  ['get', '/schedules/:param/edit', 'editor', scheduleForm],
  ['post', '/schedules/:param/edit', 'editor', saveSchedule],
  ['post', '/preview', 'editor', previewTiming],
  ['post', '/preview/action', 'editor', previewAction],
];
