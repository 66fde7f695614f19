import { Button } from '@mantine/core';
import { IconMapOff } from '@tabler/icons-react';
import { createRootRoute, createRoute, createRouter, Link, lazyRouteComponent, redirect } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { Page } from '../components/page.tsx';
import { Empty, Failure, Loading } from '../components/states.tsx';
import { PAGES } from '../pages/index.ts';
import { Shell } from './shell.tsx';

const root = createRootRoute({ component: Shell });

// Where Genkit's users are used to finding evaluations.
const genkitAddress = createRoute({
  getParentRoute: () => root,
  path: '/evaluate',
  beforeLoad: () => redirect({ to: '/evaluations', search: true, replace: true }),
});

export const router = createRouter({
  routeTree: root.addChildren([
    genkitAddress,
    ...PAGES.map(({ path, load }) =>
      createRoute({ getParentRoute: () => root, path, component: lazyRouteComponent(load) }),
    ),
  ]),
  // Values stay text, as in the API. The router's default would read the version 1.10 as the number 1.1.
  parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
  stringifySearch: (search) => {
    const query = String(new URLSearchParams(Object.entries(search).filter(([, value]) => value !== undefined)));
    return query && `?${query}`;
  },
  defaultPreload: 'intent',
  scrollRestoration: true,
  defaultPendingComponent: () => <Loading />,
  defaultErrorComponent: ({ error }) => <Failure error={error} retry={() => location.reload()} />,
  defaultNotFoundComponent: NotFound,
});

function NotFound(): ReactNode {
  return (
    <Page title="Not found">
      <Empty icon={IconMapOff} title="There is no page at this address">
        <Button component={Link} to="/">
          Go to the overview
        </Button>
      </Empty>
    </Page>
  );
}
