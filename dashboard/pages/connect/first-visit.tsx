import { lazy, type ReactNode, Suspense } from 'react';
import { Failure, Loading } from '../../components/states.tsx';
import { useStatus } from '../../lib/api.ts';

const Connect = lazy(() => import('./page.tsx'));

/** Shows how to connect an app in place of its children, until there is a trace. */
export function UntilFirstTrace({ children }: { children: ReactNode }): ReactNode {
  const { data, error, refetch } = useStatus();
  if (!data) return error ? <Failure error={error} retry={refetch} /> : <Loading />;
  if (data.traces > 0) return children;
  return (
    <Suspense fallback={<Loading />}>
      <Connect />
    </Suspense>
  );
}
