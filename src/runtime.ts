import { Hono } from 'hono';
import { Alerts } from './alerts/alerts.ts';
import { type AlertSettings, alertSettingsSchema } from './alerts/settings.ts';
import { createApi, noSuchRoute } from './api/api.ts';
import { type ApiOptions, createServices, type Services } from './api/services.ts';
import { createDashboard } from './dashboard/dashboard.tsx';
import { Engine, type EngineOptions } from './scheduler/engine.ts';
import { settingsSchema } from './scheduler/options.ts';

export const runtimeSettingsSchema = settingsSchema.extend({ alerts: alertSettingsSchema.prefault({}) });

/** All the parts of one process, wired together. Both the library and `cronce serve` run a `Runtime`. */
export class Runtime {
  readonly engine: Engine;
  readonly #alerts: Alerts;
  #closing: Promise<void> | undefined;

  private constructor(engine: Engine, alerts: AlertSettings) {
    this.engine = engine;
    this.#alerts = new Alerts(engine, alerts);
  }

  static async open({ alerts, ...options }: EngineOptions & { alerts: AlertSettings }): Promise<Runtime> {
    return new Runtime(await Engine.open({ ...options, publicUrl: alerts.publicUrl }), alerts);
  }

  async start(): Promise<void> {
    if (!this.engine.options.fire) return;
    await this.engine.start();
    await this.#alerts.start();
  }

  /** The API and the dashboard. */
  web(options: ApiOptions & { publicUrl?: string }): { app: Hono; services: Services } {
    const services = createServices(this.engine, this.#alerts, options);
    const routes = createApi(services).route('/', createDashboard(services));
    const app = new Hono().notFound(noSuchRoute);
    // A proxy may keep or strip the public URL's path, so the routes are served both under that path and at the root.
    for (const path of new Set([services.publicUrl?.pathname ?? '/', '/'])) app.route(path, routes);
    return { app, services };
  }

  /** Lets running actions finish for up to `drain`, then cancels them. Leaves nothing open. */
  close(drain?: string): Promise<void> {
    return (this.#closing ??= this.engine
      .stop(drain)
      .finally(() => this.#alerts.stop())
      .finally(() => this.engine.close()));
  }
}
