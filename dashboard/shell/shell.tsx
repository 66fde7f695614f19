import { Link, Outlet } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useScope } from '../lib/scope.ts';
import { PAGES } from '../pages/index.ts';
import { Preferences, ServerStatus } from './footer.tsx';
import classes from './shell.module.css';
import { Account, SignedIn } from './sign-in.tsx';

export function Shell(): ReactNode {
  return (
    <SignedIn>
      <Frame />
    </SignedIn>
  );
}

function Frame(): ReactNode {
  const { timeSearch } = useScope();
  return (
    <div className={classes.shell}>
      <aside className={classes.rail} aria-label="Sidebar">
        <div className={classes.sidebar}>
          <div className={classes.brand}>
            <img src="/icon.svg" alt="" width={26} height={26} />
            <span className={classes.wide}>tracegrade</span>
          </div>
          <nav aria-label="Pages" className={classes.pages}>
            {PAGES.map(
              ({ path, nav }) =>
                nav && (
                  <Link
                    key={path}
                    to={path}
                    search={timeSearch}
                    activeOptions={{ exact: path === '/', includeSearch: false }}
                    className={classes.entry}
                  >
                    <nav.icon size={18} stroke={1.7} aria-hidden />
                    {nav.label}
                  </Link>
                ),
            )}
          </nav>
          <ServerStatus />
          <Preferences />
          <Account />
        </div>
      </aside>
      <main className={classes.main}>
        <Outlet />
      </main>
    </div>
  );
}
