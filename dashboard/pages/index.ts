import {
  type Icon,
  IconDatabase,
  IconFlask,
  IconLayoutDashboard,
  IconListDetails,
  IconMessages,
  IconPlugConnected,
  IconScale,
  IconThumbUp,
} from '@tabler/icons-react';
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
  { path: '/review', load: () => import('./review/page.tsx'), nav: { label: 'Review', icon: IconThumbUp } },
  { path: '/rules', load: () => import('./rules/page.tsx'), nav: { label: 'Rules and alerts', icon: IconScale } },
  { path: '/rules/new', load: () => import('./rule/page.tsx') },
  { path: '/rules/edit/$name', load: () => import('./rule/page.tsx') },
  { path: '/datasets', load: () => import('./datasets/page.tsx'), nav: { label: 'Datasets', icon: IconDatabase } },
  { path: '/datasets/$name', load: () => import('./dataset/page.tsx') },
  {
    path: '/evaluations',
    load: () => import('./evaluations/page.tsx'),
    nav: { label: 'Evaluations', icon: IconFlask },
  },
  { path: '/evaluations/compare', load: () => import('./comparison/page.tsx') },
  { path: '/evaluations/$runId', load: () => import('./run/page.tsx') },
  { path: '/connect', load: () => import('./connect/page.tsx'), nav: { label: 'Connect', icon: IconPlugConnected } },
];
