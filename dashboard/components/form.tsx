import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { IconTrash } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { KeyRole } from '../../model/api/route.ts';
import { Action } from './action.tsx';
import { PlainText } from './content/plain-text.tsx';
import { Callout } from './marks.tsx';

/** Why a change was refused. */
export function Fault({ error }: { error: Error | null | undefined }): ReactNode {
  if (!error) return null;
  return (
    <div role="alert">
      <Callout tone="bad">
        <PlainText text={error.message.replace(/^./, (letter) => letter.toUpperCase())} />
      </Callout>
    </div>
  );
}

type FormProps = {
  /** The words on its button. */
  verb: string;
  submit: () => void;
  cancel: () => void;
  state: { isPending: boolean; error: Error | null };
  disabled?: boolean;
  color?: string;
  children: ReactNode;
};

/** Fields, the server's refusal and the buttons. What was typed stays after a refusal. */
export function Form({ verb, submit, cancel, state, disabled, color, children }: FormProps): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        // React also brings the submits of a popover's own form here.
        if (event.target !== event.currentTarget) return;
        event.preventDefault();
        submit();
      }}
    >
      <Stack gap="sm">
        {children}
        <Fault error={state.error} />
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={cancel}>
            Cancel
          </Button>
          <Button type="submit" color={color} disabled={disabled} loading={state.isPending}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

type DialogProps = { title: string; close: () => void; size?: string; children: ReactNode };

/** Open for as long as it is rendered. A stray click beside it loses nothing. */
export function Dialog({ title, close, size, children }: DialogProps): ReactNode {
  return (
    <Modal opened onClose={close} title={<b>{title}</b>} size={size} closeOnClickOutside={false}>
      {children}
    </Modal>
  );
}

type DeleteProps = { what: string; consequence: string; needs: KeyRole; remove: () => Promise<unknown> };

/** A button that asks before it deletes. */
export function Delete({ what, consequence, needs, remove }: DeleteProps): ReactNode {
  const [asking, setAsking] = useState(false);
  const close = (): void => setAsking(false);
  const removal = useMutation({ mutationFn: remove, onSuccess: close });
  return (
    <>
      <Action needs={needs} px={8} aria-label={`Delete ${what}`} onClick={() => setAsking(true)}>
        <IconTrash size={14} />
      </Action>
      {asking && (
        <Dialog title={`Delete ${what}?`} close={close}>
          <Form verb="Delete" color="red.9" submit={removal.mutate} cancel={close} state={removal}>
            <Text size="sm">{consequence}</Text>
          </Form>
        </Dialog>
      )}
    </>
  );
}
