import { type Icon, IconLayoutDashboard, IconListDetails, IconMessages, IconPlugConnected } from '@tabler/icons-react';
import type { ReactNode } from 'react';

type PageEntry = {
  /** With `$name` for a parameter. */
  path: string;
  load: () => Promise<{ default: () => ReactNode }>;
  /** Its entry in the sidebar, if it has one. */
  nav?: { label: string; icon: Icon };
};

export const PAGES: PageEntry[] = [
  { path: '/', load: () => import('./overview/page.tsx'), nav: { label: 'Overview', icon: IconLayoutDashboard } },
  { path: '/traces', load: () => import('./traces/page.tsx'), nav: { label: 'Traces', icon: IconListDetails } },
  { path: '/traces/$traceId', load: () => import('./trace/page.tsx') },
  { path: '/sessions', load: () => import('./sessions/page.tsx'), nav: { label: 'Sessions', icon: IconMessages } },
  { path: '/sessions/$sessionId', load: () => import('./session/page.tsx') },
  { path: '/connect', load: () => import('./connect/page.tsx'), nav: { label: 'Connect', icon: IconPlugConnected } },
];
