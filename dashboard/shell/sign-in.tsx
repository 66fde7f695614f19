import { ActionIcon, Button, Center, Code, Group, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { IconLogout } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ApiError, createClient } from '../../model/api/client.ts';
import { Fault } from '../components/form.tsx';
import { Panel } from '../components/page.tsx';
import { api, callerQuery, isSignedOut } from '../lib/api.ts';
import classes from './shell.module.css';

/** Its children, or the sign-in form if the server asks for a key. The address stays, so a link survives signing in. */
export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const { error, isFetched } = useQuery(callerQuery);
  // While it asks again, a query that has never had data forgets its error.
  const [needsKey, setNeedsKey] = useState(false);
  if (!needsKey && isSignedOut(error)) setNeedsKey(true);
  if (needsKey) return <SignIn />;
  return isFetched && children;
}

async function signIn(key: string): Promise<void> {
  if (!/^[!-~]+$/.test(key)) throw new Error('This is not a key: a key has no spaces or accents.');
  await createClient({ url: location.origin, key }).signIn();
  await api.whoAmI().catch((error) => {
    throw isSignedOut(error) ? new ApiError('The key is right, but this browser did not keep the cookie.', 401) : error;
  });
}

// Loading the page again leaves nothing in memory that another key has read.
const reload = (): void => location.reload();

function SignIn(): ReactNode {
  const [key, setKey] = useState('');
  const attempt = useMutation({ mutationFn: () => signIn(key.trim()), onSuccess: reload });
  return (
    <Center component="main" mih="100vh">
      <title>Sign in · tracegrade</title>
      <Panel>
        <form action={() => attempt.mutate()}>
          <Stack w={380} p="md" gap="md">
            <Group gap="sm">
              <img src="/icon.svg" alt="" width={30} height={30} />
              <Title order={1} fz={20}>
                Sign in to tracegrade
              </Title>
            </Group>
            <PasswordInput
              label="Key"
              description="One with the role read, review or admin."
              autoComplete="current-password"
              autoFocus
              value={key}
              onChange={(event) => setKey(event.target.value)}
            />
            <Fault error={attempt.error} />
            <Button type="submit" size="sm" disabled={!key.trim()} loading={attempt.isPending || attempt.isSuccess}>
              Sign in
            </Button>
            <Text component="div" size="xs" c="dimmed">
              No key? Whoever runs this server can make one:
              <Code block mt={6}>
                tracegrade keys:create NAME --role review
              </Code>
            </Text>
          </Stack>
        </form>
      </Panel>
    </Center>
  );
}

/** Whose key is in use. A server that needs none shows nothing. */
export function Account(): ReactNode {
  const caller = useQuery(callerQuery).data;
  const signOut = useMutation({ mutationFn: () => api.signOut(), onSuccess: reload });
  if (!caller?.name) return null;
  return (
    <div className={classes.preferences}>
      <Text className={classes.wide} size="xs" c={signOut.error ? 'var(--bad)' : 'dimmed'} pl={10} truncate>
        {signOut.error ? 'Could not sign out' : `${caller.name} (${caller.role})`}
      </Text>
      <ActionIcon variant="subtle" color="gray" aria-label="Sign out" title="Sign out" onClick={() => signOut.mutate()}>
        <IconLogout size={16} />
      </ActionIcon>
    </div>
  );
}
