import { z } from 'zod';
import { alertSchema, incidentSchema } from '../alert.ts';
import type { Route } from './route.ts';

const alertViewSchema = z.object({ ...alertSchema.shape, source: z.enum(['api', 'config']) });
export type AlertView = z.infer<typeof alertViewSchema>;

const params = z.object({ name: z.string() });

export const ALERT_ROUTES = {
  listAlerts: {
    method: 'GET',
    path: '/api/alerts',
    summary: 'The alerts, their latest 100 incidents with open ones first, and the configured webhooks',
    role: 'read',
    response: z.object({
      alerts: z.array(alertViewSchema),
      incidents: z.array(incidentSchema),
      webhooks: z.array(z.object({ name: z.string(), waiting: z.int(), lastError: z.string().nullable() })),
    }),
  },
  createAlert: {
    method: 'POST',
    path: '/api/alerts',
    summary: 'Add an alert',
    role: 'admin',
    body: alertSchema,
    response: alertViewSchema,
  },
  replaceAlert: {
    method: 'PUT',
    path: '/api/alerts/:name',
    summary: 'Change an alert',
    role: 'admin',
    params,
    body: alertSchema,
    response: alertViewSchema,
  },
  deleteAlert: {
    method: 'DELETE',
    path: '/api/alerts/:name',
    summary: 'Delete an alert',
    role: 'admin',
    params,
    response: z.object({}),
  },
} as const satisfies Record<string, Route>;
