import type { TASK_ROUTES, Task } from '../../model/api/tasks.ts';
import { UserError } from '../../model/errors.ts';
import { cancelTask, getTask, startTask } from '../../store/queue/tasks.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function taskHandlers({ db }: Services): Handlers<typeof TASK_ROUTES> {
  const existing = async (id: string): Promise<Task> => {
    const task = await getTask(db, id);
    if (!task) throw new UserError(`there is no task ${id}`, 404);
    return task;
  };
  return {
    reprocessTraces: ({ body }, { req }) =>
      startTask(db, { kind: 'reprocess', filter: body.filter, signal: req.raw.signal }),
    getTask: ({ params }) => existing(params.id),
    cancelTask: async ({ params }) => {
      await cancelTask(db, params.id);
      return existing(params.id);
    },
  };
}
