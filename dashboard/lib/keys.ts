import { useWindowEvent } from '@mantine/hooks';

const TAKES_KEYS = 'input:not([type=checkbox]), textarea, select, [role=menu], [role=dialog], [role=application]';

/** A page's shortcuts, by `KeyboardEvent.key`. They are off inside fields, menus and dialogs. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => unknown>): void {
  useWindowEvent('keydown', (event) => {
    const action = actions[event.key];
    if (!action || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
    // A row of tabs has its own use for the arrows, and none for letters.
    if (event.key.length > 1 && event.target instanceof Element && event.target.role === 'tab') return;
    event.preventDefault();
    action(event);
  });
}
