import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../model/api/client.ts';
import type { Task } from '../../model/api/tasks.ts';
import { startProgress } from './progress.ts';

const POLL_MS = 300;
const STALLED_MS = 60_000;

/** Shows a task's progress until it ends, and cancels it if `stopping` aborts. */
export async function followTask(client: Client, started: Task, label: string, stopping: AbortSignal): Promise<Task> {
  const params = { id: started.id };
  const progress = startProgress(label, started.total);
  let [task, movedAt] = [started, performance.now()];
  progress.advance(task.done);
  try {
    while (task.status === 'running') {
      await sleep(POLL_MS);
      const before = task.done;
      task = await (stopping.aborted ? client.cancelTask({ params }) : client.getTask({ params }));
      progress.advance(task.done - before);
      if (task.done > before) movedAt = performance.now();
      else if (performance.now() - movedAt > STALLED_MS) {
        console.error('\nNo progress for a minute. Live traces go first, and a server must have the evaluator role.');
        movedAt = Infinity;
      }
    }
    return task;
  } finally {
    progress.stop();
  }
}
